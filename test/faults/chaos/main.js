import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { CHECKS, tally } from './checks.js';
import { runChaos } from './run.js';

const ENGINES = ['sqlite', 'postgres', 'mariadb'];
const SHOWN_VIOLATIONS = 5;

const wholeFrom = (least) => (text) => {
  if (!/^\d+$/.test(text) || Number(text) < least) throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  return Number(text);
};

const options = new Command('npm run chaos --')
  .description('Runs four workers and two producers through faults, and checks what the queue promises.')
  .addOption(new Option('--engine <names...>', 'the engines to run on').choices(ENGINES).default(ENGINES))
  .option('--jobs <count>', 'jobs for each engine (default: 100000, or 4000 with --short)', wholeFrom(2_000))
  .option('--seed <number>', 'repeats the jobs and the order of faults of an earlier run', wholeFrom(0))
  .option('--short', 'under a minute for each engine')
  .parse()
  .opts();
const { seed = randomInt(1e9), jobs = options.short ? 4_000 : 100_000 } = options;

const stops = [];
async function stopAll() {
  while (stops.length > 0) await stops.pop()();
}
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopAll().finally(() => process.exit(1)));

/** Prints each check, and gives whether all have passed. */
function report(evidence) {
  console.log(`  Faults: ${tally(evidence.faults.map(({ kind }) => kind).sort())}`);
  const results = Object.entries(CHECKS).map(([name, check]) => ({ name, ...check(evidence) }));
  for (const { name, summary, violations } of results) {
    console.log(`  ${violations.length > 0 ? 'FAIL' : 'ok  '} ${name} (${summary})`);
    for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.log(`         ${violation}`);
    if (violations.length > SHOWN_VIOLATIONS) console.log(`         and ${violations.length - SHOWN_VIOLATIONS} more`);
  }
  return results.every(({ violations }) => violations.length === 0);
}

for (const engine of options.engine) {
  console.log(`${engine}: ${jobs} jobs, seed ${seed}`);
  const folder = mkdtempSync(join(tmpdir(), 'queuety-chaos-'));
  const startedAt = Date.now();
  const elapsed = () => `${Math.round((Date.now() - startedAt) / 1000)} s`;
  let hasPassed = false;
  try {
    const evidence = await runChaos(
      { engine, jobs, seed, folder },
      { onExit: (stop) => stops.push(stop), onStage: (stage) => console.log(`  ${elapsed()}: ${stage}`) },
    );
    writeFileSync(join(folder, 'faults.json'), JSON.stringify(evidence.faults));
    hasPassed = report(evidence);
  } catch (error) {
    console.error(error);
  }
  await stopAll();
  console.log(hasPassed ? `  Passed in ${elapsed()}.` : `  Failed in ${elapsed()}. The journal is in ${folder}.`);
  if (hasPassed) rmSync(folder, { recursive: true });
  else process.exitCode = 1;
}
// After a failure, faults that were under way must not go on.
process.exit();
