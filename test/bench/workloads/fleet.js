import { Child, callElsewhere } from '../support/child.js';
import { timed, until } from '../support/clock.js';
import { range } from '../support/jobs.js';
import { sum } from '../support/statistics.js';
import { analyze } from '../support/tables.js';
import { expectCount, Tally } from '../support/tally.js';
import { openSystem } from '../systems/index.js';

/** Worker processes drain a backlog, while two producer processes each dispatch a quarter as many jobs again. */
export async function fleet(context) {
  const { database, jobs } = context;
  const share = Math.ceil(jobs / 4);
  const total = jobs + 2 * share;
  await callElsewhere('filler#store', database, { count: jobs, item: { handler: 'bench' } });
  await analyze(database);

  const workers = range(0, context.workers).map(() => new Child());
  const producers = [new Child(), new Child()];
  const onWorkers = (name, ...args) => Promise.all(workers.map((worker) => worker.call(`fleet#${name}`, ...args)));
  await onWorkers('open', context, total);
  await Promise.all(producers.map((producer) => producer.call('producer#open', context)));

  const seconds = await timed({}, async () => {
    const produce = (producer, index) =>
      producer.call('producer#sendRange', jobs + index * share, jobs + (index + 1) * share);
    await Promise.all([onWorkers('start'), ...producers.map(produce)]);
    await until(async () => sum(await onWorkers('ran')) >= total, 10);
    await onWorkers('stop');
  });

  const merged = new Tally(total);
  for (const counts of await onWorkers('runs')) {
    counts.forEach((count, n) => range(0, count).forEach(() => merged.record(n)));
  }
  merged.verify();
  expectCount('completed', await workers[0].call('fleet#completed'), total);
  return { rate: total / seconds, jobs: total };
}

// The rest runs in each worker process.

let system;
let tally;

export async function open(context, total) {
  tally = new Tally(total);
  system = await openSystem(context, ({ n }) => tally.record(n));
}

export const start = async () => void (await system.start());
export const stop = async () => void (await system.settle());
export const ran = () => tally.ran;
export const runs = () => tally.runs;
export const completed = () => system.completed();
