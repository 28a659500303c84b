import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { brisk, fail, failOnce, holder, items, succeed, untilStats } from '../support/jobs.js';
import { until } from '../support/waiting.js';

/** An app, and `track()`, which builds a batch whose three callbacks write to `calls`. */
async function bootWithCallbacks({ handlers = {}, ...rest } = {}, calls = []) {
  class Report {
    handle(batch, name) {
      calls.push({ name, batch });
    }
  }
  const app = await boot({
    ...rest,
    handlers: { ok: succeed, flaky: [failOnce, { maxAttempts: 1 }], ...handlers },
    providers: [Report],
  });
  const track = (jobs) =>
    app.queuety.createBatch(jobs).onSuccess(Report, 'success').onFailure(Report, 'failure').onFinish(Report, 'finish');
  return { ...app, track, calls, fired: () => calls.map(({ name }) => name).sort() };
}

test('a batch shows its progress, and calls onSuccess and onFinish at its end', async () => {
  const { queuety, worker, track, calls, fired } = await bootWithCallbacks();
  const batch = await track(items('ok', 4)).name('Import').onQueue('imports').dispatch();
  expect(batch).toMatchObject({ name: 'Import', total: 4, pending: 4, completed: 0, progress: 0, finishedAt: null });
  await worker.runOnce();
  expect(await queuety.findBatch(batch.id)).toMatchObject({ pending: 3, completed: 1, progress: 25, finishedAt: null });
  await worker.flush({ queues: ['imports'] });
  const ended = await queuety.findBatch(batch.id);
  expect(ended).toMatchObject({ pending: 0, completed: 4, progress: 100, finishedAt: expect.any(Date) });
  expect([fired(), calls[0].batch]).toEqual([['finish', 'success'], ended]);
  expect(await queuety.list({ batchId: batch.id, queue: 'imports' })).toHaveLength(4);
  expect(await queuety.stats()).toMatchObject({ completed: 4, pending: 0 });
});

test('onFailure fires at the first burial only, while other members still wait', async () => {
  const { queuety, worker, track, fired } = await bootWithCallbacks();
  const { id } = await track([{ handler: 'flaky' }, { handler: 'flaky', delay: '1h' }, { handler: 'ok' }]);
  await worker.flush();
  expect(fired()).toEqual(['failure']);
  await worker.flush({ ignoreDelays: true });
  expect(fired()).toEqual(['failure', 'finish']);
  expect(await queuety.findBatch(id)).toMatchObject({ completed: 1, failed: 2, pending: 0, progress: 100 });
});

test('with allowFailures, onSuccess fires once all have ended', async () => {
  const { worker, track, fired } = await bootWithCallbacks();
  await track([{ handler: 'flaky' }, { handler: 'ok' }]).allowFailures();
  await worker.flush();
  expect(fired()).toEqual(['failure', 'finish', 'success']);
});

test('retrying a member moves its count, and fires no callback a second time', async () => {
  const { queuety, worker, track, fired } = await bootWithCallbacks();
  const { id } = await track([{ handler: 'flaky' }, { handler: 'ok' }]);
  await worker.flush();
  await queuety.retryBuried();
  expect(await queuety.findBatch(id)).toMatchObject({ pending: 1, failed: 0, progress: 50, finishedAt: null });
  await worker.flush();
  expect(await queuety.findBatch(id)).toMatchObject({ pending: 0, completed: 2, finishedAt: expect.any(Date) });
  expect(fired()).toEqual(['failure', 'finish', 'success']);
});

test('a member that is cancelled, deleted or loses its parent counts as cancelled', async () => {
  const { queuety, worker, track, fired } = await bootWithCallbacks();
  const parent = await queuety.dispatch('ok');
  const { id } = await track([{ handler: 'ok', after: parent }, ...items('ok', 3)]);
  const [first, second] = await queuety.list({ batchId: id });
  await Promise.all([queuety.cancel(first.id), queuety.delete(second.id), queuety.cancel(parent)]);
  await worker.flush();
  expect(await queuety.findBatch(id)).toMatchObject({ total: 4, pending: 0, completed: 1, failed: 0, cancelled: 3 });
  expect(fired()).toEqual(['finish']);
});

test('cancelBatch stops the running and the waiting members, and no other job', async () => {
  const held = holder();
  const { queuety, track, fired } = await bootWithCallbacks({
    handlers: { hold: held.handle },
    options: { worker: { ...brisk, concurrency: 2 } },
  });
  await queuety.dispatch('ok').delay('1h');
  const { id } = await track([{ handler: 'ok' }, ...items('hold', 5)]);
  await held.untilStarted(2);
  await untilStats(queuety, { completed: 1 });
  expect(await queuety.cancelBatch(id)).toBe(5);
  await until(() => fired().length > 0);
  expect(await queuety.findBatch(id)).toMatchObject({ completed: 1, cancelled: 5, pending: 0 });
  expect([fired(), await queuety.stats()]).toMatchObject([['finish'], { pending: 1 }]);
});

test('an empty batch finishes at once', async () => {
  const { worker, track, fired } = await bootWithCallbacks();
  expect(await track([])).toMatchObject({ total: 0, progress: 100, finishedAt: expect.any(Date) });
  await worker.flush();
  expect(fired()).toEqual(['finish', 'success']);
});

test.each([
  ['returning', succeed],
  ['commit()', (_, job) => job.commit(succeed)],
])('with two workers that end members by %s, the counts are exact and each callback fires once', async (_, member) => {
  const setup = { handlers: { member }, options: { worker: brisk } };
  const { queuety, tables, track, calls } = await bootWithCallbacks(setup);
  await bootWithCallbacks({ ...setup, tables }, calls);
  const batches = await Promise.all([1, 2, 3].map(() => track([...items('member', 60), ...items('flaky', 5)])));
  await until(() => calls.length >= 6);
  await untilStats(queuety, { completed: 180, buried: 15 });
  for (const { id } of batches) {
    expect(await queuety.findBatch(id)).toMatchObject({ completed: 60, failed: 5, pending: 0 });
    expect(calls.filter(({ batch }) => batch.id === id)).toHaveLength(2);
  }
  expect((await queuety.list({ handler: 'member', limit: 200 })).flatMap((job) => job.errors)).toEqual([]);
});

test('a callback is a durable job: hidden while it waits, retried, and listed once it fails', async () => {
  class Broken {
    handle() {
      fail();
    }
  }
  const { queuety, worker } = await boot({ handlers: { ok: succeed }, providers: [Broken] });
  await queuety.createBatch(items('ok', 1)).onFinish(Broken);
  await worker.runOnce();
  expect([await queuety.stats(), await queuety.list()]).toMatchObject([{ pending: 0 }, [{ handler: 'ok' }]]);
  await worker.flush({ ignoreDelays: true });
  expect(await queuety.list({ status: 'buried' })).toMatchObject([
    { handler: expect.stringContaining('Broken'), attempts: 3 },
  ]);
});

test('a batch outlives its pruned members until it has ended', async () => {
  const { queuety, worker, track } = await bootWithCallbacks();
  const { id } = await track([{ handler: 'ok' }, { handler: 'ok', delay: '1h' }]);
  await worker.flush();
  await queuety.purge({ olderThan: 0 });
  await worker.flush({ ignoreDelays: true });
  expect(await queuety.findBatch(id)).toMatchObject({ completed: 2 });
  await queuety.purge({ olderThan: 0 });
  expect(await queuety.findBatch(id)).toBeNull();
});

test('a callback that is not a provider is refused by name, and nothing is stored', async () => {
  class Stranger {
    handle() {}
  }
  const { queuety } = await boot();
  await expect(queuety.createBatch(items('ok', 2)).onSuccess(Stranger).dispatch()).rejects.toThrow(
    /Stranger.*providers/,
  );
  expect([await queuety.list(), await queuety.findBatch(1), await queuety.cancelBatch(1)]).toEqual([[], null, 0]);
});
