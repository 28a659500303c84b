import { expect } from '@jest/globals';
import { clusterTest } from './support/cluster.js';
import { peakRate, peakUse, runsOf } from './support/measures.js';

const spanOf = ({ at, end, payload }) => ({ from: at, to: end.at, units: payload?.cost });
const runnersOf = (runs) => new Set(runs.map(({ by }) => by)).size;

clusterTest('a rate is reached and never exceeded across workers, and waiting spends no attempt', async (cluster) => {
  const { queuety, journal } = cluster;
  await cluster.workers(3, { worker: { concurrency: 2 } });
  const limited = { rateLimit: [5, 1], rateLimitKey: 'api', maxAttempts: 1 };
  const ids = await queuety.batch([
    { handler: 'snooze', payload: { times: 5 }, ...limited },
    ...Array(29).fill({ handler: 'wait', payload: { ms: 400 }, ...limited }),
  ]);

  expect(await cluster.drained()).toMatchObject({ completed: 30 });
  expect(await queuety.list({ limit: 30 })).toMatchObject(Array(30).fill({ attempts: 1, errors: [] }));
  expect(journal.read('start', { id: ids[0] })).toHaveLength(6);
  const starts = journal.read('start');
  const times = starts.map(({ claimedAt }) => claimedAt);
  expect(peakRate(times, 1_000)).toBe(5);
  expect(runnersOf(starts)).toBeGreaterThan(1);
});

clusterTest('a group of one is held past the lease, and moves on when its holder is killed', async (cluster) => {
  const { queuety, journal } = cluster;
  await cluster.workers(3, { worker: { lease: 2 } });
  const inGroup = { concurrencyGroup: 'one', concurrencyLimit: 1 };
  const ids = await queuety.batch([
    { handler: 'wait', payload: { ms: 3_000 }, ...inGroup },
    { handler: 'obey', ...inGroup },
    { handler: 'wait', payload: { ms: 3_000 }, ...inGroup },
  ]);
  await (await cluster.runnerOf(ids[1])).kill();
  const killedAt = Date.now();
  await (await cluster.runnerOf(ids[1], 2)).call('release', ids[1]);

  expect(await cluster.drained()).toMatchObject({ completed: 3 });
  const runs = runsOf(journal);
  expect(runs.map(({ id }) => id)).toEqual([ids[0], ids[1], ids[1], ids[2]]);
  expect(peakUse(runs.map((run) => spanOf({ end: { at: killedAt }, ...run })))).toBe(1);
});

clusterTest('a concurrency limit is reached and never exceeded across workers', async (cluster) => {
  const { queuety, journal } = cluster;
  const workers = await cluster.workers(3, { worker: { concurrency: 2 } });
  const inGroup = { concurrencyGroup: 'five', concurrencyLimit: 5 };
  const held = await queuety.batch(Array(5).fill({ handler: 'obey', ...inGroup }));
  await cluster.seen('start', {}, 5);
  await queuety.batch(Array(100).fill({ handler: 'wait', payload: { ms: 10 }, ...inGroup }));
  // The sixth slot is there for a job with no limit, and for none of the group's.
  await cluster.status(await queuety.dispatch('quick'), 'completed');
  expect(journal.read('start', { handler: 'wait' })).toEqual([]);
  for (const id of held) await Promise.all(workers.map((worker) => worker.call('release', id)));

  expect(await cluster.drained()).toMatchObject({ completed: 106 });
  const runs = runsOf(journal).filter(({ handler }) => handler !== 'quick');
  expect(peakUse(runs.map(spanOf))).toBe(5);
  expect(runnersOf(runs)).toBe(3);
});

clusterTest('a budget is reached and never exceeded across workers, and starves no costly job', async (cluster) => {
  const { queuety, journal } = cluster;
  const options = { budgets: { queues: { default: 6 } } };
  const workers = await cluster.workers(3, { options, worker: { concurrency: 3 } });
  const costing = (cost, ms, handler = 'wait') => ({ handler, payload: { ms, cost }, costUnits: cost });
  // Run times that differ keep the budget from ever emptying by chance.
  const cheap = (count) => Array.from({ length: count }, (_, index) => costing(1, 40 + ((index * 37) % 90)));
  const held = await queuety.batch(Array(6).fill(costing(1, 0, 'obey')));
  await cluster.seen('start', {}, 6);
  await queuety.batch(cheap(12));
  const [costly, oversized] = await queuety.batch([costing(5, 200), costing(9, 200)]);
  const younger = await queuety.batch(cheap(60));
  for (const id of held) await Promise.all(workers.map((worker) => worker.call('release', id)));

  expect(await cluster.drained()).toMatchObject({ completed: 80 });
  const runs = runsOf(journal);
  // A job that costs more than the whole budget counts as all of it.
  expect(peakUse(runs.map(spanOf).map((span) => ({ ...span, units: Math.min(span.units, 6) })))).toBe(6);
  const order = runs.map(({ id }) => id);
  for (const id of [costly, oversized]) expect(order.indexOf(id)).toBeLessThan(order.indexOf(younger[20]));
  expect(runnersOf(runs)).toBeGreaterThan(1);
});
