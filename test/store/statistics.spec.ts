import { expect } from '@jest/globals';
import { boot } from '../support/app.js';
import { engine, onEngines } from '../support/database.js';
import { items, range, succeed } from '../support/jobs.js';

const { test } = onEngines('sqlite');
const planOf = async ({ query }) =>
  (await query('EXPLAIN QUERY PLAN SELECT payload FROM @jobs WHERE id IN (1, 5, 9)'))[0].detail;
async function write({ queuety }) {
  for (const n of range(20)) await queuety.dispatch('job', n);
}

test("after the app's ANALYZE of a nearly empty queue, each process soon finds jobs by id again", async () => {
  const first = await boot();
  const second = await boot({ tables: first.tables });
  await first.query('CREATE TABLE orders (id INTEGER)');
  await first.query('INSERT INTO orders VALUES (1)');
  await first.queuety.dispatch('job');
  await first.query('ANALYZE');
  expect(await planOf(first)).toMatch(/^SCAN/);

  await write(second);
  await write(first);
  expect([await planOf(first), await planOf(second)]).toEqual(Array(2).fill(expect.stringMatching(/^SEARCH/)));
  expect(await first.query("SELECT stat FROM sqlite_stat1 WHERE tbl = 'orders'")).toEqual([{ stat: '1' }]);
});

test('an app that keeps no statistics is given none', async () => {
  const { queuety, query } = await boot();
  await queuety.dispatch('job');
  expect(await query("SELECT name FROM sqlite_master WHERE name LIKE 'sqlite_stat%'")).toEqual([]);
});

onEngines(engine).test('a backlog that came after the statistics were taken is counted and drained', async () => {
  const { queuety, worker, query } = await boot({ handlers: { ok: succeed } });
  await queuety.dispatch('ok').delay('1d');
  await query(engine === 'mysql' ? 'ANALYZE TABLE @jobs' : 'ANALYZE @jobs');
  await queuety.batch(items('ok', 20_000));
  expect(await queuety.stats()).toMatchObject({ pending: 20_001 });
  expect(await worker.flush()).toBe(20_000);
});
