import { resolve } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { showDuration } from '../../job/duration.js';
import { toError } from '../../job/error-record.js';
import { QueuetyError } from '../../job/errors.js';
import { commitAfter } from '../app-transaction.js';
import type { Database, DirectStatement, Failure, RunOptions } from '../database.js';
import { execute, type Operation } from '../operation.js';
import { type Sql, sql } from '../sql.js';
import { CommitGate } from './commit-gate.js';
import { FixedStatistics } from './fixed-statistics.js';
import { type BetterSqlite, SqliteConnection } from './sqlite-connection.js';
import { SqliteDialect } from './sqlite.dialect.js';

const CALLER_WAIT_MS = 10_000;
/** How often to look for the end of a transaction that TypeORM did not open, and so does not announce. */
const RECHECK_MS = 20;
/** How long to keep trying while another process holds the database. */
const LOCKED_WAIT_MS = 60_000;

function heldTooLong(waitMs: number): QueuetyError {
  return new QueuetyError(
    `A transaction has held SQLite's one connection for ${showDuration(waitMs)}, so nothing was stored. Inside a transaction, dispatch with .using(manager), and leave other changes until it has ended.`,
  );
}

/** Runs operations on the app's own SQLite connection, between the app's transactions. */
export class SqliteDatabase implements Database {
  readonly dialect: SqliteDialect;
  readonly isListening = false;
  readonly sharesConnection = true;
  readonly isPrivate: boolean;
  private readonly connection: SqliteConnection;
  /** TypeORM has one query runner for the whole data source. */
  private readonly runner: QueryRunner;
  private readonly waiting = new Set<() => void>();
  private readonly gate = new CommitGate((step) => this.betweenTransactions(step, Infinity));
  private readonly statistics: FixedStatistics;
  private recheck?: NodeJS.Timeout;

  constructor(
    private readonly dataSource: DataSource,
    prefix: string,
  ) {
    this.dialect = new SqliteDialect({ prefix });
    this.statistics = new FixedStatistics({ prefix });
    this.connection = new SqliteConnection(
      (dataSource.driver as unknown as { databaseConnection: BetterSqlite }).databaseConnection,
    );
    this.isPrivate = this.connection.raw.memory;
    this.runner = dataSource.createQueryRunner();
  }

  async run<T>(operation: () => Operation<T>, { purpose, deadlineMs }: RunOptions): Promise<T> {
    // Everything else here is synchronous, so a loop of operations would otherwise starve timers and sockets.
    await nextTurn();
    const step = () =>
      this.connection.withoutWaiting(() => {
        if (purpose !== 'read' && this.statistics.isDue()) this.connection.drive(this.statistics.check());
        return this.connection.drive(operation());
      });
    const waitMs = purpose === 'worker' ? Infinity : (deadlineMs ?? CALLER_WAIT_MS);
    return this.retryWhileLocked(() => (purpose === 'read' ? step() : this.betweenTransactions(step, waitMs)));
  }

  join<T>(_runner: QueryRunner, operation: () => Operation<T>): Promise<T> {
    return this.retryWhileLocked(() => this.connection.drive(operation()), !this.connection.raw.inTransaction);
  }

  borrow<T>(operation: () => Operation<T>, purpose: 'read' | 'write'): Promise<T> {
    return this.run(operation, { purpose });
  }

  transaction<T>(work: (manager: EntityManager) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const { subscribers } = this.dataSource;
    if (!subscribers.includes(this.gate)) subscribers.push(this.gate);
    return this.gate.hold(async (closeGate) => {
      await this.retryWhileLocked(() => this.begin(closeGate, signal));
      let ended = false;
      const manager = this.managerUntil(() => ended);
      signal?.addEventListener('abort', () => (ended = true));
      return commitAfter(this.runner, () => work(manager).finally(() => (ended = true)), signal);
    });
  }

  classify(error: unknown): Failure {
    const { code, message } = (error ?? {}) as { code?: unknown; message?: unknown };
    if (typeof code === 'string' && code.startsWith('SQLITE_BUSY')) return 'blocked';
    return typeof message === 'string' && message.startsWith('no such table') ? 'missing' : 'refused';
  }

  /** Runs what was waiting before the app can open its next transaction. Polling alone would starve. */
  transactionEnded(): void {
    this.gate.open();
    this.runWaiting();
  }

  private runWaiting(): void {
    for (const step of this.waiting) {
      if (this.isInTransaction) break;
      this.waiting.delete(step);
      step();
    }
    if (this.waiting.size === 0) {
      clearInterval(this.recheck);
      this.recheck = undefined;
    }
  }

  directStatement(statement: Sql): Promise<DirectStatement | null> {
    const { memory, name } = this.connection.raw;
    const { nativeBinding, key } = this.dataSource.options as { nativeBinding?: string; key?: string };
    return Promise.resolve(
      memory || key
        ? null
        : { driver: 'better-sqlite3', connection: { path: resolve(name), nativeBinding }, text: statement.text },
    );
  }

  close(): Promise<void> {
    // The connection is the app's to close.
    return Promise.resolve();
  }

  private get isInTransaction(): boolean {
    const { raw } = this.connection;
    return raw.open && (raw.inTransaction || this.runner.isTransactionActive || this.gate.isClosed);
  }

  private async begin(closeGate: () => void, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    await this.betweenTransactions(closeGate, signal ?? CALLER_WAIT_MS);
    // Let the statements that are already past the gate run first.
    await nextTurn();
    try {
      await this.runner.startTransaction();
      // Take the write lock now: a transaction that reads first fails if another process writes before it does.
      const takeLock = execute(sql`DELETE FROM ${this.dialect.tables.locks} WHERE id < 0`);
      this.connection.withoutWaiting(() => this.connection.drive(takeLock));
    } catch (error) {
      await this.runner.rollbackTransaction().catch(() => {
        Object.assign(this.runner, { isTransactionActive: false });
        this.transactionEnded();
      });
      throw error;
    }
  }

  /** A write made while the app's transaction is open would be lost if the app rolled back. */
  private betweenTransactions<T>(work: () => T, limit: number | AbortSignal): T | Promise<T> {
    if (!this.isInTransaction) return work();
    return new Promise<T>((resolve, reject) => {
      const giveUp = (error: Error) => this.waiting.delete(step) && reject(error);
      const signal = typeof limit === 'number' ? undefined : limit;
      const abort = () => giveUp(toError(signal!.reason));
      const timer =
        typeof limit === 'number' && limit < Infinity ? setTimeout(() => giveUp(heldTooLong(limit)), limit) : undefined;
      signal?.addEventListener('abort', abort);
      const step = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        resolve(new Promise<T>((done) => done(work())));
      };
      this.waiting.add(step);
      this.recheck ??= setInterval(() => this.runWaiting(), RECHECK_MS);
    });
  }

  private async retryWhileLocked<T>(attempt: () => T | Promise<T>, mayRetry = true): Promise<T> {
    const giveUpAt = performance.now() + LOCKED_WAIT_MS;
    for (let tries = 0; ; tries++) {
      if (!this.connection.raw.open)
        throw new QueuetyError('The data source is closed, so nothing can be stored or read.');
      try {
        return await attempt();
      } catch (error) {
        if (!mayRetry || this.classify(error) !== 'blocked' || performance.now() > giveUpAt) throw error;
      }
      await sleep(1 + Math.random() * Math.min(tries, 10));
    }
  }

  /** The runner is shared, so a callback that outlived its transaction would otherwise go on writing outside it. */
  private managerUntil(hasEnded: () => boolean): EntityManager {
    const refuse = () => Promise.reject(new QueuetyError('This transaction has ended.'));
    const runner = new Proxy(this.runner, {
      get: (target, key, receiver): unknown => {
        if (key === 'manager') return manager;
        if (hasEnded() && key === 'isReleased') return true;
        if (hasEnded() && typeof key === 'string' && /^query$|^(start|commit|rollback)Transaction$/.test(key))
          return refuse;
        return Reflect.get(target, key, receiver);
      },
      set: (target, key, value) => key === 'manager' || Reflect.set(target, key, value),
    });
    const manager: EntityManager = this.dataSource.createEntityManager(runner);
    return manager;
  }
}
