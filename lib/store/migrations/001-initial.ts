import type { TableName, TableShape } from '../dialect.js';
import type { Migration } from './migrate.js';
import { execute } from '../operation.js';
import { sql } from '../sql.js';

// Times are epoch milliseconds by the database's clock. Text columns hold JSON. docs/architecture.md explains the tables.
// Wide columns come first, which saves PostgreSQL's alignment padding.

/** Not null, so that a claim does not make the row longer, which InnoDB can only do by moving it. */
const UNSET_AT_FIRST = 'bigint NOT NULL DEFAULT 0';

const JOB_NUMBERS = {
  lane: 'bigint NOT NULL',
  created_at: 'time NOT NULL',
  run_at: 'time NOT NULL',
  started_at: UNSET_AT_FIRST,
  batch_id: 'bigint',
  group_key: 'bigint',
  priority: 'int NOT NULL DEFAULT 0',
  flags: 'int NOT NULL DEFAULT 0',
  attempts: 'int NOT NULL DEFAULT 0',
  max_attempts: 'int',
} as const;

const JOB_TEXTS = {
  queue: 'name NOT NULL',
  handler: 'name NOT NULL',
  unique_key: 'digest',
  options: 'text',
  limits: 'text',
  errors: 'text',
  progress: 'text',
  payload: 'text',
} as const;

const TABLES: Partial<Record<TableName, TableShape>> = {
  jobs: {
    columns: {
      id: 'serial',
      line: 'bigint',
      place: 'bigint NOT NULL DEFAULT 0',
      gate: 'bigint NOT NULL DEFAULT 0',
      worker: UNSET_AT_FIRST,
      claim: UNSET_AT_FIRST,
      ...JOB_NUMBERS,
      blockers: 'int NOT NULL DEFAULT 0',
      ...JOB_TEXTS,
    },
    primaryKey: 'id',
    indexes: { line: { on: 'line, place, id', sparse: true } },
    churn: 'updated',
  },
  history: {
    columns: {
      id: 'bigint NOT NULL',
      finished_at: 'bigint NOT NULL',
      ...JOB_NUMBERS,
      status: 'int NOT NULL',
      ...JOB_TEXTS,
      result: 'text',
    },
    primaryKey: 'id',
    churn: 'kept',
  },
  bundles: {
    columns: {
      id: 'bigint NOT NULL',
      first_id: 'bigint NOT NULL',
      shelf: 'bigint NOT NULL',
      age: 'bigint NOT NULL',
      batch_id: 'bigint',
      group_key: 'bigint',
      status: 'int NOT NULL',
      queue: 'name NOT NULL',
      handler: 'name NOT NULL',
      steps: 'text',
    },
    primaryKey: 'id',
    indexes: {
      shelf: { on: 'shelf, id, first_id' },
      age: { on: 'age' },
      batch: { on: 'batch_id, id, first_id', sparse: true },
      group: { on: 'group_key, id, first_id', sparse: true },
    },
    churn: 'kept',
  },
  keys: { columns: { id: 'digest NOT NULL', job_id: 'bigint' }, primaryKey: 'id', churn: 'updated' },
  edges: {
    columns: { id: 'serial', parent: 'bigint NOT NULL', child: 'bigint NOT NULL', unchecked: 'int' },
    primaryKey: 'id',
    indexes: { parent: { on: 'parent' }, child: { on: 'child' }, unchecked: { on: 'unchecked, id', sparse: true } },
    churn: 'replaced',
  },
  tombstones: {
    columns: { id: 'bigint NOT NULL', removed_at: 'bigint NOT NULL' },
    primaryKey: 'id',
    indexes: { age: { on: 'removed_at' } },
  },
  batches: {
    columns: {
      id: 'serial',
      created_at: 'bigint NOT NULL',
      finished_at: 'bigint',
      total: 'int NOT NULL',
      completed: 'int NOT NULL',
      failed: 'int NOT NULL',
      cancelled: 'int NOT NULL',
      name: 'name',
      plan: 'text NOT NULL',
    },
    primaryKey: 'id',
    indexes: { age: { on: 'finished_at', sparse: true } },
  },
  usage: {
    columns: {
      holder: 'bigint NOT NULL',
      limit_key: 'bigint NOT NULL',
      units: 'bigint NOT NULL',
      used_at: 'bigint NOT NULL',
      expires_at: 'bigint',
      window_ms: 'bigint',
      rule: 'text NOT NULL',
    },
    primaryKey: 'holder, limit_key',
    indexes: { key: { on: 'limit_key, used_at', sparse: true } },
    churn: 'replaced',
  },
  locks: { columns: { id: 'bigint NOT NULL' }, primaryKey: 'id' },
  pauses: { columns: { id: 'bigint NOT NULL', queue: 'name NOT NULL' }, primaryKey: 'id' },
  tallies: {
    columns: { id: 'serial', period: 'bigint NOT NULL', sums: 'text NOT NULL' },
    primaryKey: 'id',
    indexes: { period: { on: 'period' } },
    churn: 'replaced',
  },
  workers: {
    columns: {
      id: 'bigint NOT NULL',
      started_at: 'bigint NOT NULL',
      seen_at: 'bigint NOT NULL',
      expires_at: 'bigint NOT NULL',
      state: 'int NOT NULL',
      profile: 'text NOT NULL',
    },
    primaryKey: 'id',
  },
  schedules: {
    columns: {
      id: 'bigint NOT NULL',
      next_at: 'bigint',
      last_at: 'bigint',
      decorated: 'int NOT NULL',
      name: 'name NOT NULL',
      handler: 'name NOT NULL',
      timing: 'text NOT NULL',
      context: 'text',
      payload: 'text',
    },
    primaryKey: 'id',
    indexes: { next: { on: 'next_at', sparse: true } },
  },
};

export const initial: Migration = {
  name: 'QueuetyInitial1798848000000',
  *up(dialect) {
    for (const [table, shape] of Object.entries(TABLES)) {
      for (const statement of dialect.createTable(table as TableName, shape)) yield* execute(statement);
    }
    yield* dialect.ensureRows(
      'locks',
      Array.from({ length: 64 }, (_, id) => ({ id })),
    );
  },
  *down(dialect) {
    for (const table of Object.keys(TABLES))
      yield* execute(sql`DROP TABLE IF EXISTS ${dialect.tables[table as TableName]}`);
  },
};
