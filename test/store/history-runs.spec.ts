import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { gate, until } from '../support/waiting.js';

// Consecutive jobs that complete together share their index entries in the history.

const COUNT = 900;

/** All jobs are running, from one claim, and complete together when `finish` is called. */
async function running() {
  const { opened, open } = gate();
  let started = 0;
  const hold = () => (started++, opened);
  const app = await boot({ handlers: { a: hold, b: hold } });
  const ids = await app.queuety.batch(Array.from({ length: COUNT }, (_, n) => ({ handler: n === 300 ? 'b' : 'a' })));
  await app.worker.start({ concurrency: COUNT });
  await until(() => started === COUNT);
  const finish = async () => {
    open();
    await until(async () => (await app.queuety.stats()).completed >= COUNT);
    const runs = await app.query('SELECT id, run_from FROM @history WHERE run_from IS NOT NULL ORDER BY id');
    return runs.map((run) => ({ from: Number(run.run_from), to: Number(run.id) }));
  };
  return { ...app, ids, finish };
}

async function listAll(queuety, filter) {
  const ids = [];
  for (let page; (page = await queuety.list({ ...filter, limit: 77, before: ids.at(-1) })).length > 0;)
    ids.push(...page.map((job) => job.id));
  return ids;
}

test('pages list every job of a run once, wherever a page ends', async () => {
  const { queuety, ids, finish } = await running();
  expect(await finish()).toEqual([
    { from: ids[0], to: ids[299] },
    { from: ids[301], to: ids.at(-1) },
  ]);
  expect(await listAll(queuety, { status: 'completed' })).toEqual(ids.toReversed());
  expect(await listAll(queuety, { handler: 'a' })).toEqual(ids.toSpliced(300, 1).reverse());
  expect(await listAll(queuety, { handler: 'b' })).toEqual([ids[300]]);
});

test('the rest of a run is still listed and purged after some of its jobs are deleted', async () => {
  const { queuety, ids, finish, query } = await running();
  const [run] = await finish();
  const deleted = [run.to, run.to - 1, run.from, run.from + 7, run.to - 2];
  await Promise.all(deleted.map((id) => queuety.delete(id)));
  expect(await listAll(queuety, { queue: 'default' })).toEqual(ids.filter((id) => !deleted.includes(id)).reverse());
  expect(await queuety.purge({ status: 'completed' })).toBe(COUNT - deleted.length);
  expect(await query('SELECT id FROM @history')).toEqual([]);
  expect(await queuety.stats()).toMatchObject({ completed: 0 });
});

test('a job that gains a child while it runs breaks its run, and nothing is lost', async () => {
  const { queuety, ids, finish, query } = await running();
  const child = await queuety.dispatch('b').after(ids.at(-1));
  await until(async () => (await query('SELECT id FROM @edges WHERE unchecked IS NULL')).length === 1);
  expect(await finish()).toHaveLength(1);
  await queuety.result(child);
  expect(await listAll(queuety, { handler: 'a' })).toEqual(ids.toSpliced(300, 1).reverse());
});
