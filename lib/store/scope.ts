import { chunks } from '../job/collections.js';
import type { JobEvents, QueuetyEvent, QueuetyEventName } from '../job/events.js';
import type { Budgets } from '../job/limits.js';
import type { Dialect, TableName } from './dialect.js';
import { BEGIN, execute, type Operation, select } from './operation.js';
import { Flag } from './rows.js';
import { assignments, type Row, splitColumns, type Sql, sql, type Value } from './sql.js';
import { Counts, Metrics } from './tally.js';
import { Wake } from './wake.js';

/** The module's settings that storage needs. */
export interface StoreSettings {
  maxAttempts: number;
  budgets: Budgets;
}

export interface EventDetails {
  thrown?: Error;
  runMs?: number;
}

type NotedEvent = { name: QueuetyEventName; id: number } & Partial<QueuetyEvent>;

/** Under SQLite's 32,766 parameters, and small enough that no statement holds the event loop for long. */
export const MAX_ROWS = 5_000;
/** Even at three bytes a character and in hexadecimal, under MariaDB's default packet limit of 16 MiB. */
export const MAX_CHARS = 2_000_000;

function charsOf(row: Row): number {
  let chars = 0;
  for (const name in row) {
    const value = row[name];
    if (typeof value === 'string') chars += value.length;
  }
  return chars;
}

/** One run of an operation: the helpers that it builds statements with, and what it leaves to be told after its commit. */
export class Scope {
  readonly wake = new Wake();
  /** The lines of the jobs that the next statement stores, where that is all that the operation does. */
  expectedLines: (number | null)[] = [];
  /** Other processes have been told of those jobs. */
  isAnnounced = false;
  readonly counts = new Counts();
  readonly metrics = new Metrics();
  readonly events: NotedEvent[] = [];
  readonly tables: Record<TableName, Sql>;
  private nowMs?: number;

  constructor(
    readonly dialect: Dialect,
    readonly settings: StoreSettings,
    private readonly listeners: JobEvents,
  ) {
    this.tables = dialect.tables;
  }

  /** The database's clock, read once for the operation. */
  *now(): Operation<number> {
    return (this.nowMs ??= (yield* select<{ now: number }>(sql`SELECT ${this.dialect.now} AS now`))[0]!.now);
  }

  note(name: QueuetyEventName, job: { id: number; flags: number }, details?: EventDetails): void {
    if (this.listeners.isHeard(name) && !(job.flags & Flag.Hidden))
      this.events.push({ name, id: job.id, error: details?.thrown, durationMs: details?.runMs });
  }

  /** Reads rows by primary key. */
  *selectByIds<T>(
    table: TableName,
    ids: readonly Value[],
    { columns, lock }: { columns: Sql; lock?: 'wait' | 'skip' },
  ): Operation<T[]> {
    if (lock && ids.length > 0) yield BEGIN;
    const locking = lock
      ? sql`ORDER BY id ${lock === 'skip' ? this.dialect.skipLocked : this.dialect.forUpdate}`
      : sql``;
    let rows: T[] = [];
    for (const some of chunks(ids, MAX_ROWS)) {
      rows = rows.concat(
        yield* select<T>(
          sql`SELECT ${columns} FROM ${this.dialect.via(table)} WHERE id ${this.dialect.among(some)} ${locking}`,
        ),
      );
    }
    return rows;
  }

  *deleteByIds(table: TableName, ids: readonly Value[]): Operation {
    for (const where of yield* this.atomically(this.dialect.byIds(ids)))
      yield* execute(this.dialect.deleteFrom(table, where));
  }

  *updateByIds(table: TableName, ids: readonly Value[], values: Row): Operation {
    for (const where of yield* this.atomically(this.dialect.byIds(ids)))
      yield* execute(sql`UPDATE ${this.dialect.via(table)} SET ${assignments(values)} WHERE ${where}`);
  }

  /** Gives each row, found by its `id`, its own values. */
  *updateRows(table: TableName, rows: readonly Row[]): Operation {
    for (const some of yield* this.split(rows)) {
      const split = splitColumns(some);
      delete split.shared.id;
      if (split.varying.length > 1) yield* this.dialect.updateVarying(table, some, split);
      else
        yield* this.updateByIds(
          table,
          some.map((row) => row.id!),
          split.shared,
        );
    }
  }

  *insertRows(table: TableName, rows: readonly Row[]): Operation {
    for (const some of yield* this.split(rows)) yield* this.dialect.insertRows(table, some);
  }

  *insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]> {
    const ids: number[] = [];
    for (const some of yield* this.split(rows)) ids.push(...(yield* this.dialect.insertSerial(table, some)));
    return ids;
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    for (const some of yield* this.split(rows)) yield* this.dialect.ensureRows(table, some);
  }

  /** Cuts a bulk write into statements. */
  private split(rows: readonly Row[]): Operation<Row[][]> {
    return this.atomically(chunks(rows, MAX_ROWS, { of: charsOf, max: MAX_CHARS }));
  }

  /** Several statements need a transaction. */
  private *atomically<T>(statements: T[]): Operation<T[]> {
    if (statements.length > 1) yield BEGIN;
    return statements;
  }
}
