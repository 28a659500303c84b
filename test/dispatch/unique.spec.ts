import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { onEngines } from '../support/database.js';
import { afterNextLook, brisk, fail, holder, range, statuses, succeed, untilStats } from '../support/jobs.js';
import { begin, bootWithOrders } from '../support/orders.js';
import { sleep, untilStatus } from '../support/waiting.js';

const servers = onEngines('postgres', 'mysql');

test('an equal payload gives the same job, whatever the order of its keys', async () => {
  const { queuety } = await boot();
  const send = (handler, payload) => queuety.dispatch(handler, payload).unique();
  const id = await send('sync', { a: 1, b: { c: new Date(5), d: [1, 2] } });
  expect(await send('sync', { b: { d: [1, 2], c: new Date(5) }, a: 1 }).onQueue('other')).toBe(id);
  const others = await Promise.all([
    send('Sync', { a: 1, b: { c: new Date(5), d: [1, 2] } }),
    send('sync', { a: 1, b: { c: new Date(5), d: [2, 1] } }),
    send('sync', { a: 1, b: { c: new Date(5).toJSON(), d: [1, 2] } }),
    ...[undefined, null, 1, '1', 1n, ''].map((payload) => send('sync', payload)),
  ]);
  expect(new Set([id, ...others]).size).toBe(10);
  expect(await queuety.stats()).toMatchObject({ pending: 10 });
});

test('a key stands in for the payload, is case-sensitive, and belongs to its handler', async () => {
  const { queuety } = await boot();
  const id = await queuety.dispatch('sync', 1).unique({ key: 'k' });
  expect(await queuety.dispatch('sync', 2).unique({ key: 'k' })).toBe(id);
  expect(await queuety.dispatch('sync', 1).unique({ key: 'K' })).not.toBe(id);
  expect(await queuety.dispatch('other', 1).unique({ key: 'k' })).not.toBe(id);
  expect(await queuety.find(id)).toMatchObject({ payload: 1 });
});

test('the key is held while the job runs and while it waits for a retry', async () => {
  const held = holder();
  const { queuety } = await boot({
    handlers: { sync: (...args) => held.handle(...args).then(fail) },
    options: { worker: brisk },
  });
  const id = await queuety.dispatch('sync').unique();
  await held.untilStarted();
  expect(await queuety.dispatch('sync').unique()).toBe(id);
  held.releaseAll();
  await untilStatus(queuety, id, 'pending');
  expect(await queuety.dispatch('sync').unique()).toBe(id);
});

test.each([
  ['completed', ({ worker }) => worker.flush(), succeed],
  ['buried', ({ worker }) => worker.flush({ ignoreDelays: true }), fail],
  ['completed by commit()', ({ worker }) => worker.flush(), (_, job) => job.commit(succeed)],
  ['cancelled', ({ queuety }, id) => queuety.cancel(id), succeed],
  ['deleted', ({ queuety }, id) => queuety.delete(id), succeed],
])('the key is freed, and leaves no row, when the job is %s', async (_, end, sync) => {
  const app = await boot({ handlers: { sync } });
  const id = await app.queuety.dispatch('sync').unique();
  await end(app, id);
  expect(await app.query('SELECT id FROM @keys')).toEqual([]);
  expect(await app.queuety.dispatch('sync').unique()).toBeGreaterThan(id);
});

test('racing dispatches and batches from two apps store each key once', async () => {
  const first = await boot();
  const second = await boot({ tables: first.tables });
  const keys = range(20);
  const lists = await Promise.all(
    [first, second].flatMap(({ queuety }) => [
      Promise.all(keys.map((key) => queuety.dispatch('sync', key).unique())),
      queuety.batch(keys.map((payload) => ({ handler: 'sync', payload, unique: true }))),
      queuety
        .batch(keys.toReversed().map((payload) => ({ handler: 'sync', payload, unique: true })))
        .then((ids) => ids.reverse()),
    ]),
  );
  for (const ids of lists) expect(ids).toEqual(lists[0]);
  expect(await first.queuety.stats()).toMatchObject({ pending: 20 });
});

test('duplicates inside one batch share an id, in input order', async () => {
  const { queuety } = await boot();
  const old = await queuety.dispatch('sync', 'old').unique();
  const item = (payload, unique) => ({ handler: 'sync', payload, unique });
  const ids = await queuety.batch([item('a', true), item('a', false), item('old', true), item('a', {}), item('b')]);
  expect([ids[2], ids[3], new Set(ids).size]).toEqual([old, ids[0], 4]);
  for (const [index, payload] of ['a', 'a', 'old', 'a', 'b'].entries())
    expect(await queuety.find(ids[index])).toMatchObject({ payload });
});

test("with while: 'pending', five dispatches during a run give one more run, after it", async () => {
  const held = holder();
  const { queuety } = await boot({ handlers: { sync: held.handle, probe: succeed }, options: { worker: brisk } });
  const send = () => queuety.dispatch('sync').unique({ while: 'pending' });
  const first = await send();
  await held.untilStarted();
  const later = new Set([await send(), await send(), ...(await Promise.all([send(), send(), send()]))]);
  expect(later.size).toBe(1);
  await afterNextLook(queuety);
  expect(await statuses(queuety, [first, ...later])).toEqual(['processing', 'pending']);
  held.releaseAll();
  await untilStats(queuety, { pending: 0, processing: 0 });
  expect(held.started.map((job) => job.id)).toEqual([first, ...later]);
});

test("with while: 'pending', the end of a run does not free the key of the job behind it", async () => {
  const held = holder();
  const { queuety } = await boot({ handlers: { sync: held.handle }, options: { worker: brisk } });
  const send = () => queuety.dispatch('sync').unique({ while: 'pending' });
  const first = await send();
  await held.untilStarted();
  const second = await send().delay('1h');
  held.releaseAll();
  await queuety.result(first);
  expect(await send()).toBe(second);
});

test('replace puts the latest payload and delay on the pending job', async () => {
  const { queuety, worker } = await boot({ handlers: { save: (text) => text } });
  const send = (text) => queuety.dispatch('save', text).unique({ key: 'doc', replace: true });
  const id = await send('one');
  expect(await send('two').delay('1h')).toBe(id);
  expect(await worker.flush()).toBe(0);
  expect(await queuety.find(id)).toMatchObject({ payload: 'two', waitingFor: 'delay' });
  expect(await Promise.all([send('three').delay('2h'), send('four')])).toEqual([id, id]);
  expect(await worker.flush()).toBe(1);
  expect(await queuety.result(id)).toBe('four');
});

test('replace never changes a running job, and keeps the latest payload behind it', async () => {
  const held = holder();
  const { queuety } = await boot({ handlers: { save: held.handle }, options: { worker: brisk } });
  const send = (text) => queuety.dispatch('save', text).unique({ key: 'doc', replace: true });
  await send('one');
  await held.untilStarted();
  await send('two');
  const last = await send('three');
  held.releaseAll();
  await queuety.result(last);
  expect(held.started.map((job) => job.payload)).toEqual(['one', 'three']);
});

test('the last of a stream of replacements always runs, and no two runs overlap', async () => {
  const seen = [];
  let [running, most] = [0, 0];
  const save = async (n) => {
    most = Math.max(most, ++running);
    seen.push(n);
    await sleep(2);
    running--;
  };
  const { queuety, tables } = await boot({ handlers: { save }, options: { worker: brisk } });
  await boot({ tables, handlers: { save }, options: { worker: brisk } });
  for (const n of range(150)) await queuety.dispatch('save', n).unique({ key: 'doc', replace: true });
  await untilStats(queuety, { pending: 0, processing: 0 });
  expect([seen.at(-1), most]).toEqual([149, 1]);
  expect(seen).toEqual([...new Set(seen)].sort((a, b) => a - b));
});

test('a replaced job still waits for its parent, and moves to the group of its new payload', async () => {
  const { queuety, worker } = await boot({ handlers: { save: [succeed, { concurrencyGroup: (tenant) => tenant }] } });
  const parent = await queuety.dispatch('save', 'parent').delay('1h');
  const id = await queuety.dispatch('save', 'a').unique({ key: 'doc', replace: true }).after(parent);
  await queuety.dispatch('save', 'b').unique({ key: 'doc', replace: true });
  expect(await worker.flush()).toBe(0);
  expect(await worker.flush({ ignoreDelays: true })).toBe(2);
  expect(await queuety.list({ group: 'b' })).toMatchObject([{ id, payload: 'b' }]);
});

test('a retry takes the key back, unless a newer job holds it', async () => {
  const { queuety, worker } = await boot({ handlers: { sync: [fail, { maxAttempts: 1 }] } });
  const send = (payload) => queuety.dispatch('sync', payload).unique();
  const [taken, free] = [await send('taken'), await send('free')];
  await worker.flush();
  const newer = await send('taken');
  await expect(queuety.retry(taken)).rejects.toThrow(`job ${newer}`);
  expect(await queuety.retryBuried()).toBe(1);
  expect(await statuses(queuety, [taken, free])).toEqual(['buried', 'pending']);
  expect(await send('free')).toBe(free);
});

test('of two buried jobs with one key, retryBuried revives one', async () => {
  const { queuety, worker } = await boot({ handlers: { sync: [fail, { maxAttempts: 1 }] } });
  for (let round = 0; round < 2; round++)
    await queuety
      .dispatch('sync')
      .unique()
      .then(() => worker.flush());
  expect(await queuety.retryBuried()).toBe(1);
  expect(await queuety.stats()).toMatchObject({ pending: 1, buried: 1 });
});

servers.test.each(['commit', 'rollback'])(
  'a second transaction waits for the key, and holds the one job after a %s',
  async (end) => {
    const { queuety, dataSource, orders } = await bootWithOrders();
    const first = await begin(dataSource);
    const firstId = await queuety.dispatch('sync').unique().using(first.manager);
    const second = dataSource.transaction(async (manager) => {
      await manager.count('Order');
      const id = await queuety.dispatch('sync').unique().using(manager);
      await manager.insert('Order', { name: 'book' });
      return id;
    });
    const early = await Promise.race([second, sleep(200, 'waiting')]);
    await first[end]();
    const id = await second;
    expect([early, id === firstId]).toEqual(['waiting', end === 'commit']);
    expect([await queuety.list(), await orders()]).toMatchObject([[{ id }], ['book']]);
  },
);

servers.test('a transaction that met a duplicate holds up no job but that one', async () => {
  const held = holder();
  const { queuety, dataSource } = await boot({
    handlers: { sync: held.handle, probe: succeed },
    options: { worker: brisk },
  });
  const id = await queuety.dispatch('sync').unique();
  await held.untilStarted();
  const open = await begin(dataSource);
  try {
    expect(await queuety.dispatch('sync').unique().using(open.manager)).toBe(id);
    held.releaseAll();
    await afterNextLook(queuety);
  } finally {
    await open.commit();
  }
  expect(await untilStatus(queuety, id, 'completed')).toMatchObject({ attempts: 1 });
});
