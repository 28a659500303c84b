import { describe, expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { engine, onEngines } from '../support/database.js';
import { items, range, succeed } from '../support/jobs.js';
import { begin } from '../support/orders.js';

const NAMES = ["it's", 'a\\', "\\'; --", '"a" `b`', '? :a $1 %_', '😀 é 日本', '{a,NULL}', '😀'.repeat(127)];
const TEXTS = [...NAMES, 'a\0b', '\\u0000', '\ud800', '\r\n\x1a\x1e\x1f', 'trailing '];

const SESSIONS = [['its default settings', 'SELECT 1']];
if (engine === 'postgres') SESSIONS.push(['nonstandard strings', 'SET LOCAL standard_conforming_strings = off']);
if (engine === 'mysql')
  SESSIONS.push(
    ['NO_BACKSLASH_ESCAPES', "SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,ONLY_FULL_GROUP_BY'"],
    ['a three-byte character set', 'SET NAMES utf8mb3'],
  );

// Not `toThrow`: SQLite's errors come from whichever test file loaded its addon first, and jest then sees no Error.
const refusal = { message: expect.stringContaining('picky') };

/** Makes the database itself refuse any job in the queue 'refused'. */
function refuseQueue({ query }) {
  return query(
    engine === 'sqlite'
      ? "CREATE TRIGGER picky BEFORE INSERT ON @jobs WHEN NEW.queue = 'refused' BEGIN SELECT RAISE(ABORT, 'picky'); END"
      : "ALTER TABLE @jobs ADD CONSTRAINT @picky CHECK (queue <> 'refused')",
  );
}

describe('text stays text', () => {
  test.each(SESSIONS)("through the app's own connection, under %s", async (_, setting) => {
    const handlers = Object.fromEntries(NAMES.map((name) => [name, (texts, job) => job.commit(() => texts)]));
    const { queuety, worker, dataSource } = await boot({ handlers, typeorm: { poolSize: 1 } });
    await dataSource.transaction(async (manager) => {
      await manager.query(setting);
      const jobs = NAMES.map((name) => ({ handler: name, queue: name, payload: TEXTS, unique: { key: name } }));
      await queuety.batch(jobs).using(manager);
      await queuety.createBatch([]).name(NAMES[2]).using(manager);
    });
    await worker.flush({ throwOnFailure: true });
    for (const name of NAMES)
      expect(await queuety.list({ handler: name, queue: name })).toMatchObject([{ payload: TEXTS, result: TEXTS }]);
    expect(await queuety.findBatch(1)).toMatchObject({ name: NAMES[2] });
  });

  test('in progress, errors, groups and keys', async () => {
    const report = (text, job) => (job.progress(text), Promise.reject(new Error(text)));
    const { queuety, worker } = await boot({ handlers: { report } });
    const limits = (text) => ({ concurrencyGroup: text, rateLimit: [1, '1h'], rateLimitKey: text });
    await queuety.batch(TEXTS.map((text) => ({ handler: 'report', payload: text, ...limits(text) })));
    await worker.flush();
    for (const text of TEXTS)
      expect(await queuety.list({ group: text })).toMatchObject([{ progress: text, errors: [{ message: text }] }]);
  });

  test('in pauses and schedules', async () => {
    const { queuety } = await boot();
    for (const name of NAMES) {
      await queuety.schedule(name, { handler: name, every: '1h', payload: TEXTS });
      await queuety.pause(name);
      expect(await queuety.schedules()).toMatchObject([{ name, handler: name, payload: TEXTS }]);
      expect([await queuety.isPaused(name), await queuety.unschedule(name)]).toEqual([true, true]);
    }
  });
});

test('names that differ only in case or accent are different', async () => {
  const { queuety, worker } = await boot({ handlers: { cafe: succeed } });
  const names = ['cafe', 'Cafe', 'café'];
  await queuety.batch(names.flatMap((handler) => names.map((queue) => ({ handler, queue }))));
  expect(await worker.flush({ queues: ['Cafe'] })).toBe(1);
  expect(await queuety.list({ handler: 'café', queue: 'cafe' })).toHaveLength(1);
  expect(await queuety.stats('Cafe')).toMatchObject({ pending: 2, completed: 1, unhandled: ['Cafe', 'café'] });
});

test('payloads and results of the largest size go through, several at once, and one byte more does not', async () => {
  const { queuety, worker } = await boot({ handlers: { echo: (text) => text } });
  const room = 4 * 2 ** 20 - 2;
  const texts = ["'".repeat(room), 'é'.repeat(room / 2), '\\'.repeat(room / 2)];
  const ids = await Promise.all(texts.map((text) => queuety.dispatch('echo', text)));
  await expect(queuety.dispatch('echo', `${texts[0]}!`)).rejects.toThrow('maxPayloadBytes');
  await worker.flush();
  for (const [index, id] of ids.entries()) expect((await queuety.result(id)) === texts[index]).toBe(true);
});

test('a batch that takes several statements gives its ids in input order', async () => {
  const { queuety } = await boot();
  const [ids] = await Promise.all([queuety.batch(items('a', 11_000)), queuety.batch(items('b', 6_000))]);
  for (const n of [0, 4_999, 5_000, 10_999])
    expect(await queuety.find(ids[n])).toMatchObject({ handler: 'a', payload: n });
  expect(new Set(ids).size).toBe(11_000);
});

test.each([
  ['batch', 'many rows', items('a', 5_001)],
  ['batch', 'many bytes', items('a', 3, { payload: 'x'.repeat(1_500_000) })],
  ['batch', 'unique jobs', items('a', 5_001, { unique: true })],
  ['chain', 'many rows', items('a', 5_001)],
  ['createBatch', 'many rows', items('a', 5_001)],
])('%s() of %s stores nothing when the database refuses its last job', async (method, _, jobs) => {
  const app = await boot();
  await refuseQueue(app);
  const sending = app.queuety[method]([...jobs, { handler: 'a', queue: 'refused' }]);
  await expect(Promise.resolve(sending)).rejects.toMatchObject(refusal);
  for (const table of ['jobs', 'keys', 'edges', 'batches'])
    expect(await app.query(`SELECT id FROM @${table}`)).toEqual([]);
});

onEngines('sqlite', 'mysql').test(
  'a refused batch leaves no part of itself in a transaction that goes on',
  async () => {
    const app = await boot();
    await refuseQueue(app);
    await app.dataSource.transaction(async (manager) => {
      const jobs = [...items('a', 5_001), { handler: 'a', queue: 'refused' }];
      await expect(app.queuety.batch(jobs).using(manager)).rejects.toMatchObject(refusal);
      await app.queuety.dispatch('kept').using(manager);
    });
    expect(await app.queuety.list()).toMatchObject([{ handler: 'kept' }]);
  },
);

test.each([false, true])('one job that the database refuses fails alone among many (unique: %p)', async (unique) => {
  const app = await boot();
  await refuseQueue(app);
  const send = (n) => app.queuety.dispatch('a', n).onQueue(n === 13 ? 'refused' : 'fine');
  const settled = await Promise.allSettled(range(40).map((n) => (unique ? send(n).unique() : send(n))));
  expect(range(40).filter((n) => settled[n].status === 'rejected')).toEqual([13]);
  const stored = new Map((await app.queuety.list()).map((job) => [job.payload, job.id]));
  expect([stored.size, range(40).map((n) => stored.get(n))]).toEqual([39, settled.map(({ value }) => value)]);
});

onEngines('postgres', 'mysql').test('jobs whose keys an open transaction holds wait alone', async () => {
  const { queuety, dataSource } = await boot();
  const send = (n) => queuety.dispatch('a', n).unique();
  const open = await begin(dataSource);
  const heldIds = await queuety.batch(items('a', 5, { unique: true })).using(open.manager);
  const blocked = Promise.all(range(5).map(send));
  try {
    await Promise.all([...range(20).map((n) => send(n + 5)), queuety.dispatch('plain')]);
    expect(await queuety.stats()).toMatchObject({ pending: 21 });
  } finally {
    await open.commit();
  }
  expect(await blocked).toEqual(heldIds);
});

test("the app's own settings for numbers do not change what the queue reads", async () => {
  const typeorm = {
    sqlite: { prepareDatabase: (database) => database.defaultSafeIntegers(true) },
    postgres: { parseInt8: false },
    mysql: { supportBigNumbers: true, bigNumberStrings: true, dateStrings: true, timezone: '+09:00' },
  }[engine];
  const { queuety, dataSource } = await boot({ typeorm });
  const send = (manager) => queuety.dispatch('a').unique().using(manager).id();
  expect([await dataSource.transaction(send), await dataSource.transaction(send), await send(null)]).toEqual([1, 1, 1]);
});
