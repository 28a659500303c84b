import type { Sql } from './sql.js';

export interface Statement {
  sql: Sql;
  /** SQLite only: run the statement once for each of these lists of further parameters. */
  each?: readonly (readonly unknown[])[];
  /** PostgreSQL only: its text comes again and again, and its plan holds whatever the size of the tables. */
  keepsPlan?: boolean;
  /** MySQL only: a query to run after it, in the same round trip where the connection allows. It gives the rows. */
  followedBy?: Sql;
}

export interface Result {
  rows: unknown[];
  affected: number;
  /** The id that the engine reports for an insert: the first on MySQL, the last on SQLite. */
  insertId: number;
}

/** Yield this to make all later statements of the operation one transaction. Yielding it again does nothing. */
export const BEGIN = Symbol('begin');

/**
 * Storage logic, written once for all engines as a generator of statements. A server's runner awaits each one.
 * SQLite's runs them all in one synchronous step, since the app shares its one connection.
 * An operation may be run again after a deadlock, so it must change nothing but the database and its `Scope`.
 */
export type Operation<T = void> = Generator<Statement | typeof BEGIN, T, Result>;

export function* select<T>(sql: Sql): Operation<T[]> {
  return (yield { sql }).rows as T[];
}

export function* selectIds(sql: Sql): Operation<number[]> {
  return (yield* select<{ id: number }>(sql)).map((row) => row.id);
}

/** Gives the number of rows matched. */
export function* execute(sql: Sql): Operation<number> {
  return (yield { sql }).affected;
}

/** Something that the operation needs is locked by a transaction that may stay open for long. */
export class BlockedError extends Error {
  override readonly message = 'Another transaction holds a lock on the job or its unique key';
}
