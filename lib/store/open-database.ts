import type { DataSource } from 'typeorm';
import { QueuetyError } from '../job/errors.js';
import type { Database } from './database.js';
import { MysqlDatabase } from './mysql/mysql.database.js';
import { PostgresDatabase } from './postgres/postgres.database.js';
import { SqliteDatabase } from './sqlite/sqlite.database.js';

/** Connects nothing: further connections are opened when they are first needed. */
export function openDatabase(dataSource: DataSource, tablePrefix: string): Database {
  switch (dataSource.options.type) {
    case 'postgres':
      return new PostgresDatabase(dataSource, tablePrefix);
    case 'mysql':
    case 'mariadb':
      return new MysqlDatabase(dataSource, tablePrefix);
    case 'better-sqlite3':
      return new SqliteDatabase(dataSource, tablePrefix);
    default:
      throw new QueuetyError(
        `Queuety cannot store jobs in a '${dataSource.options.type}' data source. Use one of type 'postgres', 'mysql', 'mariadb' or 'better-sqlite3'.`,
      );
  }
}
