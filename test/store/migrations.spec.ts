import { expect, test } from '@jest/globals';
import { queuetyMigrations } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { createDatabase, engine, onEngines, optionsFor, withDataSource } from '../support/database.js';
import { brisk, items, succeed } from '../support/jobs.js';
import { bootWithOrders } from '../support/orders.js';

const ownDatabase = async (tablePrefix = 'queuety_') => ({ url: await createDatabase(), tablePrefix });

async function tableNames({ url }) {
  const text = {
    sqlite: "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
    postgres: "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'",
    mysql: 'SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()',
  }[engine];
  return (await withDataSource(optionsFor(url), (dataSource) => dataSource.query(text))).map(({ name }) => name).sort();
}

test('migrate: false refuses to boot without the tables, names the remedy, and creates none', async () => {
  const tables = await ownDatabase();
  await expect(boot({ tables, options: { migrate: false } })).rejects.toThrow(/migrate is false.*queuetyMigrations/);
  expect(await tableNames(tables)).toEqual([]);
});

test.each(['all', 'none'])(
  "queuetyMigrations() goes up and down in the app's list (transaction: %s)",
  async (transaction) => {
    const tables = await ownDatabase('Mine_');
    const options = { ...optionsFor(tables.url), migrations: queuetyMigrations({ tablePrefix: 'Mine_' }) };
    await withDataSource(options, (dataSource) => dataSource.runMigrations({ transaction }));
    const { queuety, worker, close } = await boot({ tables, handlers: { ok: succeed }, options: { migrate: false } });
    await queuety.dispatch('ok').concurrencyGroup('g', 1);
    expect(await worker.flush()).toBe(1);
    await close();
    await withDataSource(options, (dataSource) => dataSource.undoLastMigration({ transaction }));
    expect(await tableNames(tables)).toEqual(['migrations']);
  },
);

test('an app that has migrated at boot can move to queuetyMigrations() and keep its jobs', async () => {
  const { queuety, tables } = await boot({ tables: await ownDatabase() });
  const id = await queuety.dispatch('ok');
  const typeorm = { migrations: queuetyMigrations(), migrationsRun: true };
  expect(await (await boot({ tables, typeorm, options: { migrate: false } })).queuety.find(id)).toMatchObject({ id });
});

test('a migration that stopped before it was recorded is safe to repeat', async () => {
  const { queuety, query, tables } = await boot();
  await queuety.dispatch('ok');
  await query('DROP TABLE @schedules');
  await query('DELETE FROM @migrations');
  const next = await boot({ tables });
  expect([await next.queuety.schedules(), await next.queuety.stats()]).toMatchObject([[], { pending: 1 }]);
});

test.each([true, false])('tables from a newer release stop the boot (migrate: %p)', async (migrate) => {
  const { query, tables } = await boot();
  await query('INSERT INTO @migrations (id, applied_at) VALUES (99, 0)');
  await expect(boot({ tables, options: { migrate } })).rejects.toThrow(/version 99.*Upgrade/);
});

test('two prefixes in one database, even the longest, are two queues', async () => {
  const { url } = await ownDatabase();
  const first = await boot({ tables: { url, tablePrefix: 'x'.repeat(40) } });
  const second = await boot({ tables: { url, tablePrefix: '2nd' }, handlers: { ok: succeed } });
  await first.queuety.dispatch('ok');
  expect([await second.worker.flush(), (await first.queuety.stats()).pending]).toEqual([0, 1]);
});

onEngines('postgres').test("the tables go in the data source's schema", async () => {
  const tables = await ownDatabase();
  const { queuety, query } = await boot({ tables, typeorm: { schema: 'My App' } });
  await queuety.dispatch('ok');
  expect([await query('SELECT handler FROM "My App".@jobs'), await tableNames(tables)]).toEqual([
    [{ handler: 'ok' }],
    [],
  ]);
});

test('TypeORM generates no migration for the tables, and jobs survive its synchronize', async () => {
  const { queuety, dataSource } = await bootWithOrders({ tables: await ownDatabase() });
  await queuety.batch(items('ok', 3));
  expect((await dataSource.driver.createSchemaBuilder().log()).upQueries).toEqual([]);
  await dataSource.synchronize();
  expect(await queuety.stats()).toMatchObject({ pending: 3 });
});

test('after dropSchema at boot, the tables are created again', async () => {
  const { queuety, tables, close } = await bootWithOrders({ tables: await ownDatabase() });
  await queuety.batch(items('ok', 3));
  await close();
  const next = await bootWithOrders({ tables, typeorm: { dropSchema: true } });
  await next.queuety.dispatch('ok');
  expect(await next.queuety.stats()).toMatchObject({ pending: 1 });
});

test.each([
  ['a dispatch', ({ queuety }) => queuety.dispatch('ok')],
  [
    'a transaction',
    ({ queuety, dataSource }) => dataSource.transaction((manager) => queuety.dispatch('ok').using(manager)),
  ],
])('after a test drops the schema under its app, %s and a flush work', async (_, send) => {
  const app = await bootWithOrders({ tables: await ownDatabase(), handlers: { ok: succeed } });
  await app.queuety.batch(items('ok', 3));
  await app.dataSource.synchronize(true);
  await send(app);
  expect(await app.worker.flush()).toBe(1);
});

test('a running worker carries on after the schema is dropped under it', async () => {
  const { queuety, dataSource } = await bootWithOrders({
    tables: await ownDatabase(),
    handlers: { ok: () => 'done' },
    options: { worker: { ...brisk, keepalive: '200ms' } },
  });
  await dataSource.synchronize(true);
  expect(await queuety.result(await queuety.dispatch('ok'), { timeout: 15 })).toBe('done');
});
