import { expect, jest, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { onEngines, optionsFor, withDataSource } from '../support/database.js';
import { afterNextLook, brisk, fail, items, succeed } from '../support/jobs.js';
import { begin, bootWithOrders } from '../support/orders.js';
import { sleep, until } from '../support/waiting.js';

const servers = onEngines('postgres', 'mysql');

test('a job starts after its transaction commits, with no poll, and sees what that wrote', async () => {
  const seen = [];
  const { queuety, dataSource, orders } = await bootWithOrders({
    handlers: { confirm: async () => void seen.push(await orders()) },
    options: { worker: { pollInterval: '1h' } },
  });
  const id = await dataSource.transaction(async (manager) => {
    await manager.insert('Order', { name: 'book' });
    const id = await queuety.dispatch('confirm').using(manager);
    await sleep(300);
    expect(seen).toEqual([]);
    return id;
  });
  await queuety.result(id, { timeout: 20 });
  expect(seen).toEqual([['book']]);
});

test.each([
  ['dispatch', (queuety) => queuety.dispatch('probe', 1)],
  ['a unique dispatch', (queuety) => queuety.dispatch('probe', 1).unique()],
  ['batch', (queuety) => queuety.batch(items('probe', 3))],
  ['a chain', (queuety) => queuety.chain(items('probe', 3))],
  ['a tracked batch', (queuety) => queuety.createBatch(items('probe', 3))],
])('%s leaves nothing behind when its transaction rolls back', async (_, send) => {
  const { queuety, dataSource, orders, query } = await bootWithOrders({
    handlers: { probe: succeed },
    options: { worker: brisk },
  });
  const saving = dataSource.transaction(async (manager) => {
    await manager.insert('Order', { name: 'book' });
    await send(queuety).using(manager);
    await sleep(120);
    fail();
  });
  await expect(saving).rejects.toThrow('boom');
  await afterNextLook(queuety);
  expect(await queuety.stats()).toMatchObject({ pending: 0, completed: 1 });
  expect(await orders()).toEqual([]);
  for (const table of ['keys', 'edges', 'batches']) expect(await query(`SELECT id FROM @${table}`)).toEqual([]);
});

test('a dispatch that nobody awaits is still a part of its transaction', async () => {
  const { queuety, dataSource } = await boot();
  const send = (payload, end) =>
    dataSource.transaction(async (manager) => {
      queuety.dispatch('note', payload).using(manager);
      queuety.dispatch('note', payload).unique().using(manager);
      end();
    });
  await send('kept', succeed);
  await expect(send('dropped', fail)).rejects.toThrow('boom');
  expect((await queuety.list()).map((job) => job.payload)).toEqual(['kept', 'kept']);
});

test('a nested transaction that rolls back takes only its own jobs', async () => {
  const { queuety, worker, dataSource } = await boot({ handlers: { note: succeed } });
  await dataSource.transaction(async (outer) => {
    await queuety.dispatch('note', 'before').using(outer);
    const nested = outer.transaction(async (inner) => {
      await queuety.dispatch('note', 'after').unique().using(inner);
      fail();
    });
    await expect(nested).rejects.toThrow('boom');
    await queuety.dispatch('note', 'after').unique().using(outer);
  });
  expect(await worker.flush()).toBe(2);
  expect((await queuety.list()).map((job) => job.payload)).toEqual(['after', 'before']);
});

test('many dispatches at once in one transaction, beside its own writes, each get their id', async () => {
  const { queuety, dataSource, orders } = await bootWithOrders();
  const ids = await dataSource.transaction((manager) =>
    Promise.all(
      items('note', 20).map(async ({ payload }) => {
        await manager.insert('Order', { name: 'book' });
        return queuety.dispatch('note', payload).unique().using(manager);
      }),
    ),
  );
  for (const [payload, id] of ids.entries()) expect(await queuety.find(id)).toMatchObject({ payload });
  expect(await orders()).toHaveLength(20);
});

test('a refused dispatch leaves its transaction usable', async () => {
  const { queuety, dataSource, orders } = await bootWithOrders();
  await dataSource.transaction(async (manager) => {
    await expect(queuety.dispatch('note').after(999).using(manager)).rejects.toThrow('999');
    await expect(queuety.dispatch('note', { fail }).using(manager)).rejects.toThrow('payload.fail');
    await manager.insert('Order', { name: 'book' });
    await queuety.dispatch('note').using(manager);
  });
  expect([await orders(), (await queuety.stats()).pending]).toEqual([['book'], 1]);
});

test('a job may wait for a parent from its own transaction', async () => {
  const order = [];
  const { queuety, worker, dataSource } = await boot({ handlers: { note: (name) => void order.push(name) } });
  await dataSource.transaction(async (manager) => {
    const parent = await queuety.dispatch('note', 'parent').using(manager);
    await queuety.dispatch('note', 'child').withPriority(3).after(parent).using(manager);
  });
  await worker.flush();
  expect(order).toEqual(['parent', 'child']);
});

test('a builder that is sent after its transaction has ended is refused, even inside a later one', async () => {
  const { queuety, dataSource } = await boot();
  const chains = await dataSource.transaction(async (manager) =>
    [1, 2].map(() => queuety.chain(items('note', 2)).using(manager)),
  );
  await expect(chains[0].dispatch()).rejects.toThrow(/transaction.*ended/);
  await dataSource.transaction(() => expect(chains[1].dispatch()).rejects.toThrow(/transaction.*ended/));
  expect(await queuety.list()).toEqual([]);
});

test('using() takes a manager that is in no transaction, and refuses anything else by name', async () => {
  const { queuety, dataSource, tables } = await boot();
  expect(await queuety.find(await queuety.dispatch('note').using(dataSource.manager))).not.toBeNull();
  await expect(queuety.dispatch('note').using(dataSource)).rejects.toThrow(/EntityManager.*DataSource/);
  await expect(queuety.dispatch('note').using(undefined)).rejects.toThrow(/EntityManager.*undefined/);
  await withDataSource(optionsFor(tables.url), (other) =>
    other.transaction((manager) =>
      expect(queuety.dispatch('note').using(manager)).rejects.toThrow('another data source'),
    ),
  );
  expect(await queuety.stats()).toMatchObject({ pending: 1 });
});

servers.test('using() refuses the manager of a transaction that has ended', async () => {
  const { queuety, dataSource } = await boot();
  const { manager } = await dataSource.transaction(async (manager) => ({ manager }));
  await expect(queuety.dispatch('note').using(manager)).rejects.toThrow('already ended');
});

servers.test('an open transaction with jobs in it holds up no other job', async () => {
  const { queuety, dataSource } = await boot({ handlers: { probe: succeed }, options: { worker: brisk } });
  const parent = await queuety.dispatch('probe', 'parent').delay('1h');
  const open = await begin(dataSource);
  const held = await queuety
    .batch([{ handler: 'probe', unique: true }, { handler: 'probe', after: parent }, { handler: 'probe' }])
    .using(open.manager);
  try {
    await queuety.retry(parent);
    await queuety.result(parent, { timeout: 20 });
    await queuety.result(await queuety.dispatch('probe', 'other').unique(), { timeout: 20 });
    expect(await queuety.find(held[0])).toBeNull();
  } finally {
    await open.commit();
  }
  for (const id of held) await queuety.result(id, { timeout: 20 });
});

servers.test('a repeatable-read transaction may name a parent that is newer than its snapshot', async () => {
  const { queuety, worker, dataSource } = await bootWithOrders({ handlers: { note: succeed } });
  await dataSource.transaction('REPEATABLE READ', async (manager) => {
    await manager.count('Order');
    const parent = await queuety.dispatch('note');
    await queuety.dispatch('note').after(parent).using(manager);
  });
  expect(await worker.flush()).toBe(2);
});

servers.test('a dispatch in a transaction needs no second connection from the pool of the app', async () => {
  const { queuety, dataSource } = await boot({ typeorm: { poolSize: 1 } });
  const parent = await queuety.dispatch('note');
  await dataSource.transaction((manager) => queuety.dispatch('note').after(parent).unique().using(manager).id());
  expect(await queuety.stats()).toMatchObject({ pending: 2 });
});

test("a dispatch from outside survives the rollback of somebody else's transaction", async () => {
  const { queuety, dataSource } = await boot();
  const open = await begin(dataSource);
  const sending = queuety.dispatch('note', 'outside').id();
  await sleep(50);
  await open.rollback();
  expect(await queuety.find(await sending)).toMatchObject({ payload: 'outside' });
});

onEngines('sqlite').test.each([
  ['a dispatch', (queuety) => queuety.dispatch('note').id()],
  ['a commit in dispatchSync', (queuety) => queuety.dispatchSync('save')],
])('%s that would wait for its own transaction for ever gives up', async (_, send) => {
  const { queuety, dataSource } = await boot({ handlers: { save: (_, job) => job.commit(succeed) } });
  const open = await begin(dataSource);
  jest.useFakeTimers({ doNotFake: ['Date', 'performance', 'nextTick', 'setImmediate', 'queueMicrotask'] });
  let error;
  send(queuety).catch((thrown) => (error = thrown));
  try {
    await until(() => (jest.advanceTimersByTime(5_000), error), { timeoutMs: 3_000 });
  } finally {
    jest.useRealTimers();
    await open.rollback();
  }
  expect(error.message).toMatch(/transaction.*SQLite/);
});
