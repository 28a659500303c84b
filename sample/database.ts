import type { DataSourceOptions } from 'typeorm';

/** TypeORM's options for the database in QUEUETY_URL, or else for a SQLite file that the API and the worker share. */
export function databaseOptions(): DataSourceOptions {
  const url = process.env.QUEUETY_URL || 'sqlite:sample/shop.sqlite';
  const [scheme] = url.split(':');
  switch (scheme) {
    case 'sqlite':
      return { type: 'better-sqlite3', database: url.slice('sqlite:'.length), enableWAL: true };
    case 'postgres':
    case 'postgresql':
      return { type: 'postgres', url };
    case 'mysql':
    case 'mariadb':
      return { type: scheme, url };
    default:
      throw new Error('QUEUETY_URL must start with postgres://, mysql://, mariadb:// or sqlite:');
  }
}
