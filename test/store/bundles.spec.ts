import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { RUNTIME } from '../../lib/runtime.js';
import { MAX_SPAN, packIds, spansOf, unpackIds } from '../../lib/store/bundles.js';
import { finishAttempts } from '../../lib/store/operations/finish.js';
import { listIds } from '../../lib/store/operations/list-jobs.js';
import { deleteJobs } from '../../lib/store/operations/stop-jobs.js';
import { boot } from '../support/app.js';
import { fail, range } from '../support/jobs.js';
import { gate, until } from '../support/waiting.js';

// Jobs that end together share one indexed row.

const COUNT = 900;

const storeOf = (app) => app.get(RUNTIME).parts.store;

/** All jobs are running, from one claim. `finish(wave)` lets those with that payload end together. */
async function running(itemOf = (n) => ({ handler: n === 300 ? 'b' : 'a', payload: 0 }), end = () => undefined) {
  const gates = range(3).map(() => gate());
  let started = 0;
  const hold = (wave) => (started++, gates[wave].opened.then(end));
  const app = await boot({ handlers: { a: hold, b: hold } });
  const items = range(COUNT).map(itemOf);
  const ids = await app.queuety.batch(items);
  await app.worker.start({ concurrency: COUNT });
  await until(() => started === COUNT);
  let due = 0;
  const finish = async (wave = 0) => {
    gates[wave].open();
    due += items.filter((item) => item.payload === wave).length;
    await until(async () => {
      const { completed, buried } = await app.queuety.stats();
      return completed + buried >= due;
    });
  };
  return { ...app, ids, finish };
}

async function listAll(queuety, filter, limit = 77) {
  const ids = [];
  for (let page; (page = await queuety.list({ ...filter, limit, before: ids.at(-1) })).length > 0;)
    ids.push(...page.map((job) => job.id));
  return ids;
}

test('any ids come out of their bundles as they went in', () => {
  const ids = fc.uniqueArray(fc.oneof(fc.nat(30), fc.nat(3 * MAX_SPAN)), { maxLength: 60 });
  fc.assert(
    fc.property(ids, (given) => {
      const bundles = spansOf([...given]).map(packIds);
      expect(bundles.flatMap(unpackIds)).toEqual(given.toSorted((a, b) => a - b));
      expect(bundles.filter(({ id, first_id }) => id - first_id >= MAX_SPAN)).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('pages list every job of a bundle once, wherever a page ends', async () => {
  const { queuety, ids, finish, query } = await running();
  await finish();
  expect((await query('SELECT id FROM @bundles')).length).toBeLessThan(COUNT / 20);
  expect(await listAll(queuety, { status: 'completed' })).toEqual(ids.toReversed());
  expect(await listAll(queuety, { handler: 'a' })).toEqual(ids.toSpliced(300, 1).reverse());
  expect(await listAll(queuety, { handler: 'b' })).toEqual([ids[300]]);
});

test('bundles that overlap are listed in the order of their jobs', async () => {
  const { queuety, ids, finish } = await running((n) => ({
    handler: n % 2 ? 'a' : 'b',
    // One wave is sparse, so that its bundles reach far below the end of a page.
    payload: n % 250 < 2 ? 2 : Number(n % 3 === 0),
    concurrencyGroup: n % 5 === 0 ? 'g' : undefined,
  }));
  for (const wave of [1, 2, 0]) await finish(wave);
  const newest = (keep) => ids.filter((_, n) => keep(n)).reverse();
  expect(await listAll(queuety, { status: 'completed' })).toEqual(newest(() => true));
  expect(await listAll(queuety, { handler: 'a' }, 31)).toEqual(newest((n) => n % 2));
  expect(await listAll(queuety, { group: 'g', handler: 'b' }, 1)).toEqual(newest((n) => n % 10 === 0));
});

test('the rest of a bundle is still listed and purged after some of its jobs are deleted at once', async () => {
  const { queuety, ids, finish, query } = await running();
  await finish();
  const deleted = [-1, -2, 0, 7, -3, 300].map((index) => ids.at(index));
  await Promise.all(deleted.map((id) => queuety.delete(id)));
  expect(await listAll(queuety, { queue: 'default' })).toEqual(ids.filter((id) => !deleted.includes(id)).reverse());
  expect(await queuety.purge({ status: 'completed' })).toBe(COUNT - deleted.length);
  expect(await query('SELECT id FROM @history UNION ALL SELECT id FROM @bundles')).toEqual([]);
  expect(await queuety.stats()).toMatchObject({ completed: 0 });
});

test('a job that is retried leaves its bundle, and is not purged with it', async () => {
  const { queuety, worker, ids, finish } = await running(() => ({ handler: 'a', payload: 0, maxAttempts: 1 }), fail);
  await finish();
  await worker.stop();
  const retried = [ids.at(-1), ids[5]];
  for (const id of retried) await queuety.retry(id);
  await queuety.cancel(retried[0]);
  expect(await listAll(queuety, { status: 'buried' })).toEqual(ids.filter((id) => !retried.includes(id)).reverse());
  expect(await queuety.purge({ status: 'buried' })).toBe(COUNT - 2);
  expect((await queuety.list()).map((job) => job.status)).toEqual(['cancelled', 'pending']);
});

test('a job that gains a child while it runs is completed apart from its neighbours, and nothing is lost', async () => {
  const { queuety, ids, finish, query } = await running();
  const child = await queuety.dispatch('b', 0).after(ids.at(-1));
  await until(async () => (await query('SELECT id FROM @edges WHERE unchecked IS NULL')).length === 1);
  await finish();
  await queuety.result(child);
  expect(await listAll(queuety, { handler: 'a' })).toEqual(ids.toSpliced(300, 1).reverse());
});

test('a listing misses nothing when the newest job of a bundle is removed between its statements', async () => {
  const { app, ids, finish } = await running();
  await finish();
  const listed = await storeOf(app).write(function* (db) {
    const listing = listIds(db, { handler: 'a', status: 'completed', limit: COUNT });
    let step = listing.next();
    for (let isRemoved = false; !step.done; step = listing.next(yield step.value)) {
      if (isRemoved || !step.value['sql'].text.includes('steps')) continue;
      isRemoved = true;
      yield* deleteJobs(db, [ids.at(-1)]);
    }
    return step.value;
  });
  expect(listed).toEqual(ids.slice(0, -1).toSpliced(300, 1).reverse());
});

test('an outcome that is written twice in one group counts once', async () => {
  const { app, queuety, ids, query, finish } = await running();
  const [{ claim }] = await query(`SELECT claim FROM @jobs WHERE id = ${ids[0]}`);
  const nothing = { flags: 0, batch_id: null, unique_key: null, limits: null, result: null };
  const outcome = { ...nothing, kind: 'completed', claim: Number(claim), queue: 'default', handler: 'a' } as const;
  const outcomes = [ids[0], ids[0], ids[2]].map((id) => ({ ...outcome, id }));
  await storeOf(app).write((db) => finishAttempts(db, outcomes));
  expect(await queuety.stats()).toMatchObject({ completed: 2 });
  await finish();
  expect(await queuety.purge({ status: 'completed' })).toBe(COUNT);
});
