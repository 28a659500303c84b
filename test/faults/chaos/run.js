import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../support/app.js';
import { Journal } from '../support/journal.js';
import { runsOf } from '../support/measures.js';
import { FaultyProxy } from '../support/proxy.js';
import { inflictFaults } from './faults.js';
import { Member } from './member.js';
import { randomStream } from './random.js';
import { Server } from './servers.js';
import { OPTIONS, TICK_MS, WORKER } from './workload.js';

const STALL_MS = 60_000;

/** Gives up quietly, and leaves it to the checks to say what is missing. */
async function waitFor(isDone) {
  for (const end = Date.now() + STALL_MS; !(await isDone()) && Date.now() < end;) await sleep(200);
}

/** Waits until no job is left, or their number has stopped falling. */
async function drain(queuety) {
  for (let [fewest, since] = [Infinity, Date.now()]; fewest > 0 && Date.now() - since < STALL_MS; await sleep(200)) {
    const { pending, processing } = await queuety.stats();
    if (pending + processing < fewest) [fewest, since] = [pending + processing, Date.now()];
  }
}

async function listAll(queuety) {
  const pages = [await queuety.list({ limit: 1_000 })];
  while (pages.at(-1).length > 0) pages.push(await queuety.list({ limit: 1_000, before: pages.at(-1).at(-1).id }));
  return pages.flat();
}

/** Opens the run's own app for one piece of work, so that it has no connections to lose in a restart. */
async function withApp(setup, journal, work) {
  const tools = await startApp(setup, { journal });
  try {
    return await work(tools);
  } finally {
    await tools.app.close();
  }
}

/** Runs the workload under faults, and gives the evidence for `checks.js`. `onExit` takes what must be stopped. */
export async function runChaos({ engine, jobs, seed, folder }, { onExit, onStage }) {
  const journal = new Journal(join(folder, 'journal'), 'chaos');
  const server = engine === 'sqlite' ? undefined : await Server.install(engine, folder);
  onExit(() => server?.end('crash'));
  await server?.start();
  const url = server?.url ?? `sqlite:${join(folder, 'chaos.sqlite')}`;
  const shared = { url, tablePrefix: 'queuety_', options: OPTIONS, typeorm: server ? {} : { enableWAL: true } };
  await withApp({ ...shared, typeorm: { ...shared.typeorm, synchronize: true } }, journal, ({ queuety }) =>
    queuety.schedule('tick', { handler: 'tick', every: TICK_MS / 1000, overlap: 'allow', catchUp: 'all' }),
  );

  const enlist = (role, count, worker) =>
    Promise.all(
      Array.from({ length: count }, async (_, index) => {
        const proxy = server && (await FaultyProxy.start(url));
        const member = new Member(
          `${role} ${index + 1}`,
          { ...shared, options: { ...OPTIONS, worker } },
          { journal, proxy },
        );
        onExit(() => member.disband());
        await member.boot();
        return member;
      }),
    );
  const [workers, producers] = await Promise.all([enlist('worker', 4, WORKER), enlist('producer', 2, false)]);

  onStage('dispatching under faults');
  // Spread over 20 s at least, so that even a short run meets every fault under load.
  const jobsPerSecond = Math.min(Math.max(jobs / 20, 100), 1_000);
  const counts = [Math.ceil(jobs / 2), Math.floor(jobs / 2)];
  let isProduced = false;
  const producing = Promise.all(
    producers.map(({ process }, index) =>
      process.call('produce', { count: counts[index], seed, jobsPerSecond, share: 0.5 }),
    ),
  ).finally(() => (isProduced = true));
  const [faults] = await Promise.all([
    inflictFaults(
      { workers, producers, servers: server ? [server] : [] },
      { random: randomStream(seed, 'faults'), journal, isDone: () => isProduced },
    ),
    producing,
  ]);

  onStage('draining');
  return withApp(shared, journal, async ({ queuety, dataSource }) => {
    // The schedule has to outlive the faults, and catch up on them.
    const calmAt = Date.now();
    await waitFor(async () => (await queuety.schedules())[0].lastRunAt > calmAt);
    await queuety.unschedule('tick');
    await drain(queuety);
    // Hooks are not in the counts, so a few may be left.
    const { buried } = await queuety.stats();
    await waitFor(() => new Set(journal.read('failed').map(({ id }) => id)).size >= buried);
    await Promise.all(workers.map((member) => member.end('SIGTERM')));
    onStage('checking');
    return {
      wanted: jobs,
      calmAt,
      faults,
      journal,
      runs: runsOf(journal),
      jobs: await listAll(queuety),
      stats: await queuety.stats(),
      effects: (await dataSource.getRepository('Note').find()).map(({ text }) => Number(text)),
    };
  });
}
