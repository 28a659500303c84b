import type { MigrationInterface, QueryRunner } from 'typeorm';
import { parseObject, type Parser, refuse } from '../../job/input.js';
import { dataSourceOf } from '../app-transaction.js';
import type { Dialect } from '../dialect.js';
import { openDatabase } from '../open-database.js';
import type { Operation } from '../operation.js';
import { migrateDown, migrateUp, MIGRATIONS } from './migrate.js';

export const DEFAULT_TABLE_PREFIX = 'queuety_';

export const parseTablePrefix: Parser<string> = (value, label) =>
  typeof value === 'string' && /^\s*\w{1,40}\s*$/.test(value)
    ? value.trim()
    : refuse(label, '1 to 40 letters, digits or underscores', value);

/**
 * Queuety's migrations as TypeORM migration classes, for an app that sets `migrate: false`.
 *
 * @example migrations: [...queuetyMigrations(), CreateOrders1700000000000]
 */
export function queuetyMigrations(options?: { tablePrefix?: string }): (new () => MigrationInterface)[] {
  const { tablePrefix = DEFAULT_TABLE_PREFIX } = parseObject(
    options,
    { tablePrefix: parseTablePrefix },
    'the options of queuetyMigrations()',
  );
  const apply = (runner: QueryRunner, change: (dialect: Dialect) => Operation) => {
    const database = openDatabase(dataSourceOf(runner), tablePrefix);
    return database.join(runner, () => change(database.dialect));
  };
  return MIGRATIONS.map(
    ({ name }, index) =>
      class implements MigrationInterface {
        readonly name = tablePrefix === DEFAULT_TABLE_PREFIX ? name : tablePrefix + name;
        up = (runner: QueryRunner) => apply(runner, (dialect) => migrateUp(dialect, { toVersion: index + 1 }));
        down = (runner: QueryRunner) => apply(runner, (dialect) => migrateDown(dialect, index + 1));
      },
  );
}
