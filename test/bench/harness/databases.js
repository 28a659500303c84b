import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withConnection } from '../support/sql.js';

export const ENGINES = ['postgres', 'mysql', 'sqlite'];

const NAME = 'queuety_bench';
const SERVERS = {
  postgres: process.env.QUEUETY_BENCH_POSTGRES_URL ?? 'postgres://postgres@127.0.0.1:5432',
  mysql: process.env.QUEUETY_BENCH_MYSQL_URL ?? 'mysql://root@127.0.0.1:3306',
  redis: process.env.QUEUETY_BENCH_REDIS_URL ?? 'redis://127.0.0.1:6379',
};

/** Calls `use({ engine, url })` with an empty database, and removes it afterwards. SQLite's `url` is a file's path. */
export function withFreshDatabase(engine, use) {
  if (engine === 'sqlite') return withSqliteFile(use);
  if (engine === 'redis') return withRedisPrefix(use);
  return withServerDatabase(engine, use);
}

async function withServerDatabase(engine, use) {
  const admin = (sql) => withConnection({ engine, url: SERVERS[engine] }, ({ query }) => query(sql));
  const drop = () => admin(`DROP DATABASE IF EXISTS ${NAME}${engine === 'postgres' ? ' WITH (FORCE)' : ''}`);
  const url = new URL(SERVERS[engine]);
  url.pathname = `/${NAME}`;

  await drop();
  await admin(`CREATE DATABASE ${NAME}`);
  try {
    return await use({ engine, url: url.href });
  } finally {
    await drop();
  }
}

async function withSqliteFile(use) {
  const folder = mkdtempSync(join(tmpdir(), `${NAME}-`));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    return await use({ engine: 'sqlite', url: join(folder, `${NAME}.sqlite`) });
  } finally {
    process.off('exit', remove);
    remove();
  }
}

async function withRedisPrefix(use) {
  await deleteRedisKeys();
  try {
    return await use({ engine: 'redis', url: SERVERS.redis, prefix: NAME });
  } finally {
    await deleteRedisKeys();
  }
}

async function deleteRedisKeys() {
  const { Redis } = await import('ioredis');
  const redis = new Redis(SERVERS.redis, { retryStrategy: () => null });
  try {
    for await (const keys of redis.scanStream({ match: `${NAME}:*`, count: 5000 })) {
      if (keys.length > 0) await redis.del(keys);
    }
  } finally {
    redis.disconnect();
  }
}
