import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { DataSource } from 'typeorm';
import { newFolder } from './workspace.js';

const servers = (process.env.QUEUETY_TEST_URLS ?? process.env.QUEUETY_URL ?? '').split(/\s+/).filter(Boolean);

/** SQLite, and each server in QUEUETY_TEST_URLS (separated by spaces) or else QUEUETY_URL. */
export const engines = ['sqlite:', ...servers.filter((url) => !url.startsWith('sqlite:'))].map((url) => ({
  name: url.split(':')[0].replace('postgresql', 'postgres'),
  url,
}));

/** An empty database that lasts as long as the test: its URL, and TypeORM's options for it. */
export async function createDatabase(test, { name: type, url } = engines[0]) {
  if (type === 'sqlite') {
    const database = join(newFolder(), 'app.sqlite');
    return { url: `sqlite:${database}`, options: { type: 'better-sqlite3', database } };
  }
  const server = await new DataSource({ type, url }).initialize();
  const name = `queuety_package_${randomBytes(6).toString('hex')}`;
  test.after(() => server.query(`DROP DATABASE IF EXISTS ${name}`).finally(() => server.destroy()));
  await server.query(`CREATE DATABASE ${name}`);
  const { href } = new URL(`/${name}${new URL(url).search}`, url);
  return { url: href, options: { type, url: href } };
}
