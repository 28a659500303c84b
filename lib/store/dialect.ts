import type { Operation } from './operation.js';
import type { ClaimedRow } from './rows.js';
import type { Row, SplitColumns, Sql, Value } from './sql.js';

export const TABLE_NAMES = [
  'jobs',
  'history',
  'bundles',
  'keys',
  'edges',
  'tombstones',
  'batches',
  'usage',
  'locks',
  'pauses',
  'tallies',
  'workers',
  'schedules',
  'migrations',
] as const;
export type TableName = (typeof TABLE_NAMES)[number];

/** Where the tables live. */
export interface Naming {
  prefix: string;
  /** PostgreSQL's schema or MySQL's database. */
  schema?: string;
}

export interface ClaimQuery {
  /** The index to read: the primary key if not given. */
  index?: 'line';
  where: Sql;
  orderBy: Sql;
  limit: number;
  set: Row;
  /** See `Statement`. */
  keepsPlan?: boolean;
}

export interface Completion {
  id: number;
  claim: number;
  result?: string | null;
}

/** The first job behind one gate of a lane. */
export interface GateHead {
  line: number;
  place: number;
  id: number;
}

/** A `time` is a `bigint` that an engine may let default to its clock. */
export type ColumnType = 'serial' | 'time' | 'bigint' | 'int' | 'name' | 'digest' | 'text';

export interface TableShape {
  /** A type, then any constraints. */
  columns: Record<string, ColumnType | `${ColumnType} ${string}`>;
  primaryKey: string;
  /** A sparse index leaves out rows whose first column is null, where the engine can. */
  indexes?: Record<string, { on: string; sparse?: boolean }>;
  /**
   * Its rows come and go all the time. `updated`: each is also updated once, with no indexed column changed. `kept`:
   * they stay for long, so it may be large.
   */
  churn?: 'replaced' | 'updated' | 'kept';
}

/** All that differs between the engines' SQL. Rules about jobs belong in `operations/`, never here. */
export interface Dialect {
  readonly tables: Record<TableName, Sql>;
  /** The database's clock, in epoch milliseconds. */
  readonly now: Sql;
  readonly forUpdate: Sql;
  readonly skipLocked: Sql;

  /** A table, pinned to one of its indexes or else its primary key, so that no plan depends on statistics. */
  via(table: TableName, index?: string): Sql;
  /** `column = value` for an index's first column, in a form that leaves that index as the only way to the order. */
  seek(column: Sql, value: Sql | number): Sql;
  /** The due jobs of a lane that has no gates, from an id on, in a form that only the `line` index can serve. */
  inLane(lane: Sql, fromId: Sql): Sql;
  /** A name to compare with in a read, in a form that keeps the read held to its indexes. */
  name(text: string): Sql;
  /** Follows a column: it is one of these, of which there may be thousands. */
  among(values: readonly Value[]): Sql;
  /** Conditions on the primary key that between them match these ids, each for a statement of its own. */
  byIds(ids: readonly Value[]): Sql[];
  /** Deletes by primary key. */
  deleteFrom(table: TableName, where: Sql): Sql;

  // The rows of a bulk write all have the same columns in the same order, and a column holds `Sql` only where all rows share it.
  insertRows(table: TableName, rows: readonly Row[]): Operation;
  /** Inserts into a table with a serial `id`. Gives the ids in the order of the rows. */
  insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]>;
  /** Inserts the rows whose `id` is free, and locks the ones that exist, in the order given. */
  ensureRows(table: TableName, rows: readonly Row[]): Operation;
  /** Updates several rows by `id`, where at least one other column varies. */
  updateVarying(table: TableName, rows: readonly Row[], split: SplitColumns): Operation;

  /** Runs a short index read once for each tuple of numbers, and gives all the rows. */
  seekEach<T>(tuples: readonly (readonly number[])[], query: (...values: Sql[]) => Sql): Operation<T[]>;
  /** A query for the `line` of each lane that has due jobs, at one index seek for each. */
  distinctLanes(): Sql;
  /** Where `distinctLanes` can only give the first lane, this gives the rest. */
  lanesAfter?(lane: number): Operation<number[]>;
  /** The heads of up to `limit` gates after `afterGate` in each lane, at one index seek for each. */
  gateHeads(lanes: readonly number[], page: { afterGate: number; limit: number }): Operation<GateHead[]>;

  /** Locks the jobs, passing over locked ones, and updates them. Gives them, in any order, as they are afterwards. */
  claim(query: ClaimQuery): Operation<ClaimedRow[]>;
  // Where the engine can, these move the jobs that are still owned to the history in one statement. They give the ids of
  // those that were moved, or that all were.
  completeEach?(completions: readonly Completion[], unflagged: Sql): Operation<number[] | 'all'>;
  completeRun?(run: { from: number; to: number }, owned: Sql): Operation<number[] | 'all'>;

  /** Statements that create a table and its indexes, and are safe to repeat. */
  createTable(table: TableName, shape: TableShape): Sql[];
  hasTable(table: TableName): Operation<boolean>;
  /** Runs `migrate` while no other process does. */
  whileMigrating(migrate: () => Operation): Operation;
}
