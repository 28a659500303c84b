import { QueuetyError } from '../../job/errors.js';
import type { Dialect } from '../dialect.js';
import { execute, type Operation, select } from '../operation.js';
import { sql } from '../sql.js';
import { initial } from './001-initial.js';

export interface Migration {
  /** Ends in a timestamp, as TypeORM requires. */
  name: string;
  /** Must be safe to repeat: on MySQL a migration that stopped halfway is not rolled back. */
  up(dialect: Dialect): Operation;
  down(dialect: Dialect): Operation;
}

/** A schema's version is the number of these that it has had. */
export const MIGRATIONS: readonly Migration[] = [initial];

/** Whether the tables are at this release's version. Refuses tables from a later release. */
export function* isCurrent(dialect: Dialect): Operation<boolean> {
  return (yield* storedVersion(dialect)) === MIGRATIONS.length;
}

function* storedVersion(dialect: Dialect): Operation<number> {
  if (!(yield* dialect.hasTable('migrations'))) return 0;
  const [row] = yield* select<{ version: number }>(
    sql`SELECT COALESCE(MAX(id), 0) AS version FROM ${dialect.tables.migrations}`,
  );
  if (row!.version <= MIGRATIONS.length) return row!.version;
  throw new QueuetyError(
    `Queuety's tables are at version ${row!.version}, but this release knows only up to ${MIGRATIONS.length}. Upgrade nestjs-queuety.`,
  );
}

/** `repair` repeats the migrations that the schema has had, for tables that were dropped one by one. */
export function migrateUp(dialect: Dialect, { toVersion = MIGRATIONS.length, repair = false } = {}): Operation {
  return dialect.whileMigrating(function* () {
    const shape = { columns: { id: 'bigint NOT NULL', applied_at: 'bigint NOT NULL' }, primaryKey: 'id' } as const;
    for (const statement of dialect.createTable('migrations', shape)) yield* execute(statement);
    const stored = yield* storedVersion(dialect);
    for (let version = repair ? 0 : stored; version < toVersion; version++) {
      yield* MIGRATIONS[version]!.up(dialect);
      yield* dialect.ensureRows('migrations', [{ id: version + 1, applied_at: dialect.now }]);
    }
  });
}

export function migrateDown(dialect: Dialect, fromVersion: number): Operation {
  return dialect.whileMigrating(function* () {
    yield* MIGRATIONS[fromVersion - 1]!.down(dialect);
    const { migrations } = dialect.tables;
    yield* execute(
      fromVersion === 1 ? sql`DROP TABLE ${migrations}` : sql`DELETE FROM ${migrations} WHERE id >= ${fromVersion}`,
    );
  });
}
