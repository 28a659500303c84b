import { hostname } from 'node:os';
import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { brisk, fail, holder, items, range, succeed } from '../support/jobs.js';

test('find() gives every field of a job', async () => {
  const { queuety, worker } = await boot({ handlers: { fail } });
  const id = await queuety.dispatch('fail', [1]).maxAttempts(1);
  await worker.flush();
  const date = expect.any(Date);
  expect(await queuety.find(id)).toEqual({
    ...{ id, handler: 'fail', payload: [1], queue: 'default', priority: 0, status: 'buried', waitingFor: null },
    ...{ attempts: 1, maxAttempts: 1, result: null, progress: null, dependsOn: [], batchId: null },
    ...{ createdAt: date, availableAt: date, startedAt: date, finishedAt: date },
    errors: [{ attempt: 1, at: date, name: 'Error', message: 'boom', stack: expect.stringContaining('jobs.ts') }],
  });
});

test('list() and stats() agree with the jobs, under every filter and across pages', async () => {
  const held = holder();
  const end = (n, job) => [succeed, fail, held.handle][n % 5](n, job);
  const { queuety, worker } = await boot({ handlers: { a: end, b: end }, options: { maxAttempts: 1 } });
  const item = (n) => ({
    ...{ handler: 'ab'[n % 2], payload: n, queue: 'xyy'[n % 3], delay: n % 5 > 2 ? '1h' : 0 },
    concurrencyGroup: n % 4 === 0 ? 'g' : undefined,
  });
  await queuety.batch(range(20).map(item));
  const batch = await queuety.createBatch(range(10).map((n) => item(n + 20)));
  for (const job of await queuety.list()) if (job.payload % 5 === 3) await queuety.cancel(job.id);
  await worker.start(brisk);
  await held.untilStarted(6);
  for (const job of await queuety.list()) if (job.payload % 5 < 2) await queuety.result(job.id).catch(succeed);

  const all = await queuety.list();
  const statuses = ['completed', 'buried', 'processing', 'cancelled', 'pending'];
  expect(all.map((job) => [job.payload, job.status])).toEqual(
    range(30)
      .reverse()
      .map((n) => [n, statuses[n % 5]]),
  );
  const filters = [{}, { queue: 'x' }, { handler: 'b' }, { group: 'g' }, { batchId: batch.id }];
  filters.push({ queue: 'y', handler: 'a' }, { group: 'g', batchId: batch.id, queue: 'y' });
  for (const filter of [{}, ...statuses.map((status) => ({ status }))].flatMap((a) =>
    filters.map((b) => ({ ...a, ...b })),
  )) {
    const found = [];
    for (let page; (page = await queuety.list({ ...filter, limit: 4, before: found.at(-1)?.id })).length > 0;)
      found.push(...page);
    const matches = (job) =>
      Object.entries(filter).every(([key, value]) => (key === 'group' ? job.payload % 4 === 0 : job[key] === value));
    expect([filter, found]).toEqual([filter, all.filter(matches)]);
  }
  expect(await queuety.stats('x')).toEqual({
    ...Object.fromEntries(statuses.map((status) => [status, 2])),
    unhandled: [],
  });
});

test('list() has a default page, and refuses a bad filter by name', async () => {
  const { queuety } = await boot();
  await queuety.batch(items('a', 60));
  expect(await queuety.list()).toHaveLength(50);
  await expect(queuety.list({ status: 'failed' })).rejects.toThrow(/'buried'.*'failed'/);
  await expect(queuety.list({ limit: 0 })).rejects.toThrow('limit');
  await expect(queuety.list({ offset: 5 })).rejects.toThrow("'offset'");
});

test('workers() and health() follow the worker and the database', async () => {
  const { queuety, worker, close } = await boot({ handlers: { ok: succeed } });
  expect([await queuety.workers(), await queuety.health()]).toMatchObject([[], { healthy: true, worker: 'stopped' }]);
  await worker.start({ queues: ['a', 'b'], concurrency: 4 });
  expect(await queuety.workers()).toMatchObject([
    { host: hostname(), pid: process.pid, queues: ['a', 'b'], handlers: ['ok'], concurrency: 4 },
  ]);
  expect(await queuety.health()).toEqual({ healthy: true, database: 'up', worker: 'running', error: null });
  await close();
  expect(await queuety.health()).toMatchObject({ healthy: false, database: 'down' });
});
