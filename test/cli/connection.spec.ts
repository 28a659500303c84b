import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { createDatabase, engine, onEngines, optionsFor, withDataSource } from '../support/database.js';
import { byUrl, createFolder, expectOneLine, run, start, startApp } from './command.js';

const LIST_TABLES = {
  sqlite: "SELECT name FROM sqlite_master WHERE type = 'table'",
  postgres: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
  mysql: 'SHOW TABLES',
};
const tablesOf = (url) => withDataSource(optionsFor(url), (dataSource) => dataSource.query(LIST_TABLES[engine]));

// A server that hangs up on everyone stands for a database that is down.
const down = createServer((socket) => socket.on('error', () => undefined).end());
const downAt = () => `127.0.0.1:${(down.address() as { port: number }).port}`;
beforeAll(() => new Promise<void>((resolve) => down.listen(0, '127.0.0.1', resolve)));
afterAll(() => void down.unref().close());

test('only migrate creates tables through a URL', async () => {
  const tables = { url: await createDatabase(), tablePrefix: 'mine_' };
  expect(await tablesOf(tables.url)).toEqual([]);
  const command = byUrl(tables);
  for (const args of [['status'], ['dashboard', '--port', 0], ['dispatch', 'a']])
    expectOneLine(await command.attempt(...args), 1, /tables \(mine_\*\) are missing .* Check --url/);
  expect(await tablesOf(tables.url)).toEqual([]);

  expect(await command.text('migrate')).toBe("Queuety's tables (mine_*) are up to date.\n");
  const { id } = await command.json('dispatch', 'a');
  expect(await command.json('migrate')).toEqual({ tablePrefix: 'mine_' });
  expect(await command.json('list')).toMatchObject([{ id }]);
});

test('reading through a module creates no tables, and dispatching does as the app would', async () => {
  const tables = { url: await createDatabase(), tablePrefix: 'mine_' };
  expect(await tablesOf(tables.url)).toEqual([]);
  const typeorm = { synchronize: true, migrationsRun: true };
  expect(await startApp(['list'], tables, { typeorm }).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('are missing'),
  });
  expect(await tablesOf(tables.url)).toEqual([]);
  expect(await startApp(['dispatch', 'echo'], tables, { file: 'app.cjs' }).ended).toMatchObject({ code: 0 });
  expect(await byUrl(tables).json('list')).toMatchObject([{ handler: 'echo', status: 'pending' }]);
});

test.each(['app.mjs', 'app.cjs'])('%s gives its connection, with no dropSchema, hook or worker', async (file) => {
  const { queuety, tables } = await boot();
  await queuety.dispatch('echo');
  const options = { file, typeorm: { dropSchema: true, logging: true }, env: { QUEUETY_URL: 'sqlite:/nowhere' } };
  const { code, stdout, stderr } = await startApp(['status', '--json'], tables, options).ended;
  expect([code, JSON.parse(stdout)]).toEqual([0, await queuety.stats()]);
  expect(await queuety.stats()).toMatchObject({ pending: 1 });
  expect(stderr).toContain('app constructed');
  expect(stderr).not.toMatch(/app initialised|app destroyed/);
});

onEngines('sqlite').test('reading creates no SQLite file or folder', async () => {
  const folder = createFolder();
  const tables = { url: `sqlite:${join(folder, 'data/jobs.sqlite')}`, tablePrefix: 'queuety_' };
  expectOneLine(await byUrl(tables).attempt('status'), 1, /jobs\.sqlite does not exist/);
  expect((await startApp(['status'], tables).ended).stderr).toMatch(/jobs\.sqlite does not exist/);
  expect(readdirSync(folder)).toEqual([]);
  expect(await run(['migrate', '--url', 'sqlite:here.sqlite'], { cwd: folder })).toMatchObject({ code: 0 });
  expect(existsSync(join(folder, 'here.sqlite'))).toBe(true);
});

onEngines('sqlite').test('a file that is no database gets one line', async () => {
  const path = join(createFolder(), 'notes.txt');
  writeFileSync(path, 'Not a database. '.repeat(100));
  expectOneLine(await run(['status', '--url', `sqlite:${path}`]), 1, /not a database/);
});

onEngines('postgres').test('--schema says where the tables are', async () => {
  const command = byUrl({ url: await createDatabase(), tablePrefix: 'queuety_' });
  await command.text('migrate', '--schema', 'jobs');
  expect(await command.json('list', '--schema', 'jobs')).toEqual([]);
  expectOneLine(await command.attempt('list'), 1, /are missing/);
});

onEngines('postgres', 'mysql').test('a database that does not exist gets one line', async () => {
  const url = `${await createDatabase()}_not`;
  expectOneLine(await run(['status', '--url', url]), 1, /Cannot open .*_not.*(does not exist|Unknown database)/);
});

test.each(['postgres', 'mysql', 'mariadb'])('an unreachable %s gets one line, with no password', async (scheme) => {
  const result = await run(['status', '--url', `${scheme}://app:s3cret@${downAt()}/shop`]);
  expectOneLine(result, 1, `Cannot open the ${scheme} database shop: `);
  expect(result.stderr).not.toContain('s3cret');
});

test("an app's unreachable database: reading gives up at once, and work retries as the app says", async () => {
  const tables = { url: `postgres://app:s3cret@${downAt()}/shop`, tablePrefix: 'queuety_' };
  const forEver = { typeorm: { retryAttempts: 1_000, retryDelay: 50 } };
  const failure = expect.stringMatching(/^(app constructed\n)?queuety: Cannot open the postgres database shop: .*\n$/);
  expect(await startApp(['status'], tables, forEver).ended).toMatchObject({ code: 1, stderr: failure });
  const twice = { typeorm: { retryAttempts: 2, retryDelay: 1 } };
  expect(await startApp(['work'], tables, twice).ended).toMatchObject({ code: 1, stderr: failure });

  const waiting = startApp(['work'], tables, forEver);
  await waiting.printed('Retrying (2)');
  waiting.child.kill('SIGTERM');
  expect(await waiting.ended).toMatchObject({ code: 0, stderr: '' });
});

test('dashboard serves on loopback until it is stopped', async () => {
  const { queuety, tables } = await boot();
  await queuety.dispatch('a').onQueue('invoices');
  const command = byUrl(tables);
  const dashboard = start(['dashboard', '--port', 0, '--json', ...command.flags]);
  await dashboard.printed('}');
  const url = new URL(JSON.parse(dashboard.output.stdout).url);
  expect(url.hostname).toBe('127.0.0.1');
  expect(await (await fetch(url)).text()).toContain('invoices');
  expectOneLine(await command.attempt('dashboard', '--port', url.port), 1, `port ${url.port}`);
  dashboard.child.kill('SIGINT');
  expect(await dashboard.ended).toMatchObject({ code: 0, stderr: '' });
});
