import { describe, expect, test } from '@jest/globals';
import { JobCancelledError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { brisk, failOnce, holder, items, range, statuses, succeed, untilStats } from '../support/jobs.js';
import { untilStatus } from '../support/waiting.js';

const handlers = { ok: succeed, flaky: [failOnce, { maxAttempts: 1 }] };

test('a job waits for all of its parents', async () => {
  const { queuety, worker } = await boot({ handlers });
  const parents = [await queuety.dispatch('ok'), await queuety.dispatch('ok').delay('1h')];
  const child = await queuety.dispatch('ok').after([...parents, parents[0]]);
  expect(await worker.flush()).toBe(1);
  expect(await queuety.find(child)).toMatchObject({ status: 'pending', waitingFor: 'dependency', dependsOn: parents });
  await queuety.retry(parents[1]);
  expect(await worker.flush()).toBe(2);
  expect(await queuety.find(child)).toMatchObject({ status: 'completed', dependsOn: parents });
});

test('neither retry() nor ignoreDelays lets a job pass its parent, and it keeps its own delay', async () => {
  const { queuety, worker } = await boot({ handlers });
  const parent = await queuety.dispatch('ok').onQueue('later');
  const [hurried, delayed] = await queuety.batch(items('ok', 2, { after: parent, delay: '1h' }));
  await queuety.retry(hurried);
  expect(await worker.flush({ queues: ['default'], ignoreDelays: true })).toBe(0);
  expect(await worker.flush()).toBe(2);
  expect(await queuety.find(delayed)).toMatchObject({ status: 'pending', waitingFor: 'delay' });
});

describe.each([
  ['before', () => undefined],
  ['after', (worker) => worker.flush({ queues: ['none'] })],
])('when the parent changes %s a worker has seen the child', (_, look) => {
  async function family(parentHandler = 'ok') {
    const app = await boot({ handlers });
    const parent = await app.queuety.dispatch(parentHandler);
    const child = await app.queuety.dispatch('ok').onQueue('children').after(parent);
    const grandchild = await app.queuety.dispatch('ok').onQueue('children').after(child);
    await look(app.worker);
    return { ...app, parent, young: [child, grandchild] };
  }

  test('the child of a buried job waits, and runs once that is retried', async () => {
    const { queuety, worker, parent, young } = await family('flaky');
    await worker.flush();
    expect(await statuses(queuety, [parent, ...young])).toEqual(['buried', 'pending', 'pending']);
    await queuety.retry(parent);
    expect(await worker.flush()).toBe(3);
  });

  test.each(['cancel', 'delete'])('%s cancels all descendants', async (stop) => {
    const { queuety, worker, parent, young } = await family();
    await queuety[stop](parent);
    expect(await worker.flush()).toBe(0);
    expect(await statuses(queuety, young)).toEqual(['cancelled', 'cancelled']);
    await expect(queuety.result(young[1])).rejects.toThrow(JobCancelledError);
  });

  test('a cancelled parent that is pruned still cancels its child', async () => {
    const { queuety, worker, parent, young } = await family();
    await queuety.cancel(parent);
    await queuety.purge({ status: 'cancelled' });
    expect(await worker.flush()).toBe(0);
    expect(await queuety.stats()).toMatchObject({ pending: 0 });
    expect(await statuses(queuety, young)).not.toContain('completed');
  });
});

test.each([
  ['deleted', (queuety, id) => queuety.delete(id)],
  ['purged', (queuety) => queuety.purge({ status: 'buried' })],
])('a buried parent that is %s cancels its child', async (_, remove) => {
  const { queuety, worker } = await boot({ handlers });
  const parent = await queuety.dispatch('flaky');
  await worker.flush();
  const child = await queuety.dispatch('ok').after(parent);
  await worker.flush();
  await remove(queuety, parent);
  expect(await statuses(queuety, [parent, child])).toEqual([null, 'cancelled']);
});

test('a parent that completes and is pruned before its child is due lets it run', async () => {
  const { queuety, worker } = await boot({ handlers });
  const parent = await queuety.dispatch('ok');
  const seen = await queuety.dispatch('ok').after(parent).delay('1h');
  await worker.flush();
  const unseen = await queuety.dispatch('ok').after(parent).delay('1h');
  expect(await queuety.purge({ olderThan: 0 })).toBe(1);
  await worker.flush({ ignoreDelays: true });
  expect(await statuses(queuety, [parent, seen, unseen])).toEqual([null, 'completed', 'completed']);
});

test('a running parent that is cancelled takes its child with it', async () => {
  const held = holder();
  const { queuety } = await boot({ handlers: { ...handlers, hold: held.handle }, options: { worker: brisk } });
  const parent = await queuety.dispatch('hold');
  await held.untilStarted();
  const child = await queuety.dispatch('ok').after(parent);
  await queuety.cancel(parent);
  expect(await untilStatus(queuety, child, 'cancelled')).toMatchObject({ attempts: 0 });
});

test('a cancelled child that is retried waits for its parents again', async () => {
  const { queuety, worker } = await boot({ handlers });
  const parents = await queuety.batch(items('ok', 2, { delay: '1h' }));
  const child = await queuety.dispatch('ok').after(parents);
  await worker.flush();
  await queuety.cancel(parents[0]);
  await queuety.retry(parents[0]);
  await queuety.retry(child);
  expect(await worker.flush()).toBe(1);
  await queuety.retry(parents[1]);
  expect(await worker.flush()).toBe(2);
  expect(await statuses(queuety, [child])).toEqual(['completed']);
});

test('an unknown parent is refused by its id, and nothing of its batch is stored', async () => {
  const { queuety } = await boot();
  await expect(queuety.dispatch('ok').after(404)).rejects.toThrow(/404.*does not exist/);
  await expect(queuety.batch([{ handler: 'ok' }, { handler: 'ok', after: [404] }])).rejects.toThrow('404');
  await expect(queuety.dispatch('ok').after(undefined)).rejects.toThrow(/after\(\).*undefined/);
  expect(await queuety.list()).toEqual([]);
});

test('an empty list of parents is no wait', async () => {
  const { queuety, worker } = await boot({ handlers });
  await queuety.dispatch('ok').after([]);
  expect(await worker.flush()).toBe(1);
});

test('thousands of parents, or of children, are no different', async () => {
  const { queuety, worker, query } = await boot({ handlers });
  const parents = await queuety.batch(items('ok', 5_100));
  const middle = await queuety.dispatch('ok').after(parents);
  const children = await queuety.batch(items('ok', 5_100, { after: middle }));
  expect(await worker.flush()).toBe(10_201);
  const [first, last] = [await queuety.find(middle), await queuety.find(children[0])];
  expect(last.startedAt >= first.finishedAt).toBe(true);
  expect(await query('SELECT id FROM @edges')).toEqual([]);
});

test('a child that is dispatched just as its parent completes is never stranded or early, 1,000 times', async () => {
  const done = new Set();
  const early = [];
  const racers = {
    parent: (_, job) => void done.add(job.id),
    child: (parent) => void (done.has(parent) || early.push(parent)),
  };
  const { queuety, tables } = await boot({ handlers: racers, options: { worker: brisk } });
  await boot({ tables, handlers: racers, options: { worker: brisk } });
  const race = async () => {
    for (let round = 0; round < 50; round++) {
      const parent = await queuety.dispatch('parent');
      await queuety.dispatch('child', parent).after(parent);
    }
  };
  await Promise.all(range(20).map(race));
  await untilStats(queuety, { completed: 2_000 });
  expect(early).toEqual([]);
});
