import { expect, test } from '@jest/globals';
import { onEngines } from '../support/database.js';
import { brisk, fail, items, statuses, succeed, untilStats } from '../support/jobs.js';
import { bootWithOrders } from '../support/orders.js';
import { aborted, gate, until, untilStatus } from '../support/waiting.js';

const save = (manager, name = 'book') => manager.insert('Order', { name }).then(() => name);

test('the writes, the dispatches and the completion land together, once', async () => {
  const order = (_, job) =>
    job.commit(async (manager) => {
      await save(manager, `attempt ${job.attempt}`);
      await queuety.dispatch('email', job.attempt);
      return job.attempt === 1 ? fail() : 'saved';
    });
  const { queuety, worker, orders } = await bootWithOrders({ handlers: { order } });
  const id = await queuety.dispatch('order');
  await worker.flush({ ignoreDelays: true });
  expect(await queuety.find(id)).toMatchObject({ status: 'completed', attempts: 2, result: 'saved' });
  expect([await orders(), await queuety.list({ handler: 'email' })]).toMatchObject([['attempt 2'], [{ payload: 2 }]]);
  expect(await queuety.stats()).toMatchObject({ completed: 1, pending: 1, processing: 0 });
});

test('a dispatch in the callback that nobody awaits shares its fate', async () => {
  const order = (ending, job) =>
    job.commit(() => {
      queuety.dispatch('email', ending).catch(succeed);
      if (ending === 'throws') fail();
    });
  const { queuety, worker } = await bootWithOrders({ handlers: { order } });
  await queuety.batch(['returns', 'throws'].map((payload) => ({ handler: 'order', payload })));
  await worker.flush();
  expect(await queuety.list({ handler: 'email' })).toMatchObject([{ payload: 'returns' }]);
});

test('a job stays completed whatever its handler does after the commit', async () => {
  const handlers = {
    throws: (_, job) => job.commit(save).then(fail),
    again: (_, job) => job.commit(save).then(() => job.commit(save)),
    snoozes: (_, job) => job.commit(save).then(() => job.snooze(1)),
    lingers: [(_, job) => job.commit(save).then(() => aborted(job.signal)), { timeout: 2 }],
  };
  const { queuety, worker, orders } = await bootWithOrders({ handlers });
  await queuety.batch(Object.keys(handlers).map((handler) => ({ handler })));
  expect(await worker.flush({ ignoreDelays: true })).toBe(4);
  expect([await queuety.stats(), (await orders()).length]).toMatchObject([{ completed: 4 }, 4]);
});

test('a commit that failed may be tried again in the same attempt', async () => {
  const order = (_, job) => job.commit((manager) => save(manager, 'first').then(fail)).catch(() => job.commit(save));
  const { queuety, worker, orders } = await bootWithOrders({ handlers: { order } });
  const id = await queuety.dispatch('order');
  await worker.flush();
  expect([await orders(), await queuety.result(id)]).toEqual([['book'], 'book']);
});

test('a snooze inside the callback rolls it back and spends no attempt', async () => {
  const order = (_, job) => job.commit((manager) => save(manager).then(() => job.snooze('1h')));
  const { queuety, worker, orders } = await bootWithOrders({ handlers: { order } });
  const id = await queuety.dispatch('order');
  await worker.flush();
  expect([await orders(), await queuety.find(id)]).toMatchObject([[], { status: 'pending', attempts: 0 }]);
});

test('a timeout rolls back a callback that hangs, and its later writes are refused', async () => {
  const { opened, open } = gate();
  let late;
  const order = (_, job) =>
    job.commit(async (manager) => {
      await save(manager);
      await (late = opened.then(() => save(manager, 'late')));
    });
  const { queuety, worker, orders } = await bootWithOrders({ handlers: { order } });
  const id = await queuety.dispatch('order').timeout(1).maxAttempts(1);
  await worker.flush();
  open();
  await expect(late).rejects.toThrow();
  expect([await orders(), await queuety.find(id)]).toMatchObject([[], { errors: [{ name: 'TimeoutError' }] }]);
});

test.each([
  ['cancel', 'cancelled'],
  ['delete', null],
])('a %s from another app that the worker has not yet heard of stops the commit', async (stop, status) => {
  let thrown;
  const order = async (_, job) => {
    await other.queuety[stop](job.id);
    await job.commit(save).catch((error) => (thrown = error));
  };
  const { queuety, worker, orders, tables } = await bootWithOrders({ handlers: { order } });
  const other = await bootWithOrders({ tables });
  const id = await queuety.dispatch('order');
  await worker.flush();
  expect([thrown.name, await orders(), await statuses(queuety, [id])]).toEqual(['JobCancelledError', [], [status]]);
});

test('a commit frees what its job held: its children, its group and its key', async () => {
  const { queuety, worker, orders } = await bootWithOrders({
    handlers: { order: [(n, job) => job.commit((manager) => save(manager, String(n))), { concurrencyLimit: 1 }] },
  });
  const ids = await queuety.batch(items('order', 3, { unique: true }));
  await queuety.dispatch('order', 'child').after(ids);
  await worker.flush();
  expect(await orders()).toEqual(['0', '1', '2', 'child']);
});

test('many commits at once, with rollbacks among them, each land once', async () => {
  const order = (n, job) =>
    job.commit(async (manager) => {
      await save(manager, String(n));
      await queuety.dispatch('email', n % 5).unique();
      if (n % 3 === 0 && job.attempt === 1) fail();
    });
  const { queuety, orders } = await bootWithOrders({ handlers: { order }, options: { worker: brisk, backoff: [0] } });
  await queuety.batch(items('order', 90));
  await untilStats(queuety, { completed: 90, pending: 5 });
  expect((await orders()).map(Number).sort((a, b) => a - b)).toEqual(items('order', 90).map(({ payload }) => payload));
});

test('a shutdown rolls back an open commit and hands the job back', async () => {
  let saved = false;
  const order = (_, job) => job.commit((manager) => save(manager).then(() => ((saved = true), gate().opened)));
  const { queuety, worker, orders } = await bootWithOrders({ handlers: { order }, options: { worker: brisk } });
  const id = await queuety.dispatch('order');
  await until(() => saved);
  await worker.stop();
  expect([await orders(), await queuety.find(id)]).toMatchObject([[], { status: 'pending', attempts: 0 }]);
});

onEngines('postgres', 'mysql').test('a cancel during the callback rolls it back', async () => {
  let saved = false;
  const order = (_, job) => job.commit((manager) => save(manager).then(() => ((saved = true), gate().opened)));
  const { queuety, orders } = await bootWithOrders({ handlers: { order }, options: { worker: brisk } });
  const id = await queuety.dispatch('order');
  await until(() => saved);
  await queuety.cancel(id);
  await untilStatus(queuety, id, 'cancelled');
  expect(await orders()).toEqual([]);
});

test("the app's own writes and jobs survive a commit that rolls back beside them", async () => {
  const [inside, mayFail] = [gate(), gate()];
  const order = (_, job) =>
    job.commit(async (manager) => {
      await save(manager, 'doomed');
      inside.open();
      await mayFail.opened;
      fail();
    });
  const { queuety, worker, dataSource, orders } = await bootWithOrders({ handlers: { order } });
  await queuety.dispatch('order');
  const flushed = worker.flush();
  await inside.opened;
  const inTransaction = (name) =>
    dataSource.transaction((manager) => save(manager, name).then(() => queuety.dispatch('email', name).using(manager)));
  const writes = Promise.all([inTransaction('first'), save(dataSource.manager, 'plain'), inTransaction('second')]);
  await new Promise((resolve) => setImmediate(resolve));
  mayFail.open();
  await Promise.all([writes, flushed]);
  expect((await orders()).sort()).toEqual(['first', 'plain', 'second']);
  expect((await queuety.list({ handler: 'email' })).map((job) => job.payload).sort()).toEqual(['first', 'second']);
});
