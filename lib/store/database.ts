import type { EntityManager, QueryRunner } from 'typeorm';
import type { Dialect } from './dialect.js';
import type { Operation } from './operation.js';
import type { Sql } from './sql.js';

/**
 * What an operation is for. On a server each has its own few connections, so that the app's pool, a dispatch that
 * waits for a unique key and the worker never hold each other up. On SQLite, only a `read` may run while the app has a
 * transaction open.
 */
export type Purpose = 'read' | 'write' | 'unique' | 'worker';

/** Sends a message to other processes. */
export type Notify = (message: string) => Promise<void>;

export interface RunOptions {
  purpose: Purpose;
  /** The longest wait for a connection, and for each statement. */
  deadlineMs?: number;
  /** Called, where the engine can, once a statement that commits by itself is on its way. */
  onSent?: (notifyBehindIt: Notify) => void;
}

/**
 * - `conflict`: rolled back, and likely to succeed if run again at once.
 * - `blocked`: rolled back after waiting for a lock.
 * - `unreachable`: no answer came. If it was to the commit, the outcome is unknown.
 * - `missing`: a table does not exist.
 * - `refused`: anything else, such as a value that the database will not take.
 */
export type Failure = 'conflict' | 'blocked' | 'unreachable' | 'missing' | 'refused';

/** All that another thread needs to send one statement through the bare driver. Survives a structured clone. */
export interface DirectStatement {
  driver: 'pg' | 'mysql2' | 'better-sqlite3';
  connection: Record<string, unknown>;
  text: string;
}

/** Runs operations on one engine. */
export interface Database {
  readonly dialect: Dialect;
  /** Whether other processes' messages are arriving right now. */
  readonly isListening: boolean;
  /** The app has one connection, so nothing can be written beside its open transaction. */
  readonly sharesConnection?: boolean;
  /** No other process can reach it. */
  readonly isPrivate?: boolean;

  /** Runs an operation outside any transaction of the app's. */
  run<T>(operation: () => Operation<T>, options: RunOptions): Promise<T>;
  /** Runs an operation on a query runner of the app's, as a part of its transaction if it has one. */
  join<T>(runner: QueryRunner, operation: () => Operation<T>): Promise<T>;
  /** Runs `work` in a new `READ COMMITTED` transaction on the app's data source. Rolls back as soon as `signal` fires. */
  transaction<T>(work: (manager: EntityManager) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Has the server end a transaction from `transaction()` if it sits idle this long, so a frozen process frees its locks. */
  limitIdleTime?(runner: QueryRunner, limitMs: number): Promise<void>;
  /** Runs an operation on one of the app's connections, outside any transaction. */
  borrow<T>(operation: () => Operation<T>, purpose: 'read' | 'write'): Promise<T>;
  classify(error: unknown): Failure;

  /** Tells that a transaction of the app's has ended. */
  transactionEnded?(): void;
  /** Where the engine can. */
  readonly notify?: Notify;
  /** Hears other processes until the returned function is called. `null` means that messages may have been missed. */
  listen?(hear: (message: string | null) => void): () => void;
  /** `null` where a thread cannot open a connection like the app's. */
  directStatement(statement: Sql): Promise<DirectStatement | null>;
  close(): Promise<void>;
}
