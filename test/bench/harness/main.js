import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { ROWS } from '../rows/index.js';
import { markdownTable, number } from './format.js';
import { measure } from './measure.js';
import { parseOptions, USAGE } from './options.js';
import { plan } from './plan.js';
import { report } from './report.js';

/** Runs the command and gives its exit code. The report goes to stdout and progress to stderr. */
export async function main(args) {
  let options;
  try {
    options = parseOptions(args);
  } catch (error) {
    console.error(`${error.message}\nSee --help.`);
    return 2;
  }
  if (options.help || options.list) {
    console.log(options.help ? USAGE : listRows());
    return 0;
  }

  const entries = plan(options);
  if (entries.length === 0) {
    console.error('No row matches these filters. See --list.');
    return 2;
  }

  // Exiting, unlike dying of the signal, runs the hooks that end the children and remove SQLite's file.
  process.once('SIGINT', () => process.exit(130));
  process.once('SIGTERM', () => process.exit(143));

  const machine = `Node ${process.versions.node}, ${availableParallelism()} cores (${cpus()[0]?.model})`;
  for (const entry of entries) {
    await runEntry(entry, options);
    if (options.json) writeJson(options.json, machine, entries);
  }
  console.log(`# Benchmark\n\n${machine}.\n\n${report(entries)}`);
  return entries.some((entry) => entry.results.some((result) => result.error)) ? 1 : 0;
}

/** The systems take turns, so that a change in the machine's load reaches them all. */
async function runEntry({ engine, row, results }, options) {
  for (let run = 1; run <= (options.runs ?? row.runs); run++) {
    for (const result of results.filter(({ error }) => !error)) {
      const label = `${engine} ${row.name} ${result.system} #${run}`;
      try {
        const figures = await measure({ engine, row, system: result.system, run }, options);
        result.runs.push(figures);
        const numbers = Object.entries(figures).filter(([, value]) => typeof value === 'number');
        console.error(`${label}: ${numbers.map(([key, value]) => `${key} ${number(value)}`).join('; ')}`);
      } catch (error) {
        result.error = error.message || String(error.code);
        console.error(`${label} failed: ${error.stack}`);
      }
    }
  }
}

function listRows() {
  const lines = ROWS.map((row) => [row.name, row.group, row.engines.join(', '), row.title]);
  return markdownTable(['Row', 'Group', 'Engines', 'Workload'], lines);
}

function writeJson(file, machine, entries) {
  const results = entries.flatMap(({ engine, row, results }) =>
    results.map((result) => ({ engine, row: row.name, ...result })),
  );
  writeFileSync(file, `${JSON.stringify({ machine, results }, null, 2)}\n`);
}
