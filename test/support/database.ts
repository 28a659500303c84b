import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, test } from '@jest/globals';
import { DataSource } from 'typeorm';

// QUEUETY_URL picks the engine for a whole run. On a server, tests make and drop databases of their own.
const serverUrl = process.env.QUEUETY_URL?.startsWith('sqlite:') ? undefined : process.env.QUEUETY_URL || undefined;

export const engine = !serverUrl ? 'sqlite' : serverUrl.startsWith('postgres') ? 'postgres' : 'mysql';

/** For what only some engines have. The others do not define the tests at all, so nothing shows as skipped. */
export function onEngines(...engines) {
  const nothing = Object.assign(() => undefined, { each: () => () => undefined });
  return engines.includes(engine) ? { describe, test } : { describe: nothing, test: nothing };
}

/** TypeORM's options for a URL that the `queuety` command would take. */
export function optionsFor(url) {
  if (url.startsWith('sqlite:')) return { type: 'better-sqlite3', database: url.slice('sqlite:'.length) };
  return { type: url.startsWith('postgres') ? 'postgres' : url.slice(0, url.indexOf(':')), url };
}

export async function withDataSource(options, work) {
  const dataSource = await new DataSource(options).initialize();
  try {
    return await work(dataSource);
  } finally {
    await dataSource.destroy();
  }
}

const onServer = (text) => withDataSource(optionsFor(serverUrl), (dataSource) => dataSource.query(text));
const drops = [];

afterAll(async () => {
  for (const drop of drops) await drop();
});

/** The URL of a new, empty database, which is dropped after the test file. */
export async function createDatabase() {
  if (!serverUrl) {
    const folder = mkdtempSync(join(tmpdir(), 'queuety-'));
    drops.push(() => rmSync(folder, { recursive: true, force: true }));
    return `sqlite:${join(folder, 'test.sqlite')}`;
  }
  const name = `queuety_test_${randomBytes(6).toString('hex')}`;
  await onServer(`CREATE DATABASE ${name}`);
  drops.push(() => onServer(`DROP DATABASE ${name}${engine === 'postgres' ? ' WITH (FORCE)' : ''}`));
  return Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
}

let shared;
let prefixes = 0;

/** Fresh tables: a prefix that no other test has, in the test file's database. Apps that are given the same share them. */
export async function createTables() {
  const url = await (serverUrl ? (shared ??= createDatabase()) : createDatabase());
  return { url, tablePrefix: serverUrl ? `t${++prefixes}_` : 'queuety_' };
}
