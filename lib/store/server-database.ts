import type { DataSource, DataSourceOptions, EntityManager, QueryRunner } from 'typeorm';
import { entry } from '../job/collections.js';
import { QueuetyError } from '../job/errors.js';
import { commitAfter } from './app-transaction.js';
import { ConnectionPool, type Loan } from './connection-pool.js';
import type { Failure, Purpose, RunOptions } from './database.js';
import { NoAnswerError, withDeadline } from './deadline.js';
import { type Bracket, drive, type Send } from './drive.js';
import { BlockedError, execute, type Operation, type Result, type Statement } from './operation.js';
import type { Sql } from './sql.js';

const DEFAULT_DEADLINE_MS = 30_000;
const POOL_SIZES = { calls: 4, unique: 3, worker: 9 };
const POOL_OF: Record<Purpose, keyof typeof POOL_SIZES> = {
  read: 'calls',
  write: 'calls',
  unique: 'unique',
  worker: 'worker',
};

/** How long the server lets a transaction of ours sit idle, so that a frozen process cannot keep its locks. */
export const IDLE_TRANSACTION_SECONDS = 5;
const MAX_IDLE_SECONDS = 3_600;

/** Whose connection a statement is sent on, whether a transaction is open there, and what to open one with first. */
export interface SendState {
  own: boolean;
  open: boolean;
  begin?: string;
  onSent?: RunOptions['onSent'];
}

/** Runs operations on a database server. Each engine adds how its driver connects and sends. */
export abstract class ServerDatabase<Connection> {
  private readonly pools = new Map<keyof typeof POOL_SIZES, ConnectionPool<Connection>>();
  private readonly undoIdleLimit = new WeakMap<QueryRunner, Sql>();
  private closed = false;

  protected abstract readonly ownBracket: Bracket;
  /** `null` where a failed statement ends the whole transaction anyway. */
  protected abstract readonly nestedBracket: Bracket | null;

  constructor(protected readonly dataSource: DataSource) {}

  /** `undo` is needed where the setting outlasts the transaction. */
  protected abstract idleLimit(seconds: number): { set: Sql; undo?: Sql };
  protected abstract poolOptions(size: number): DataSourceOptions;
  protected abstract lend(pool: DataSource): Promise<Loan<Connection>>;
  protected abstract send(connection: Connection, statement: Statement, state: SendState): Promise<Result>;
  protected abstract classifyDriverError(error: Error & { code?: unknown; errno?: unknown }): Failure;

  classify(error: unknown): Failure {
    if (error instanceof NoAnswerError) return 'unreachable';
    if (error instanceof BlockedError) return 'blocked';
    if (typeof error !== 'object' || !error || error instanceof QueuetyError) return 'refused';
    return 'syscall' in error || 'errors' in error ? 'unreachable' : this.classifyDriverError(error as Error);
  }

  run<T>(operation: () => Operation<T>, options: RunOptions): Promise<T> {
    // Providers may still dispatch between our shutdown hook and the data source's.
    if (this.closed) return this.transaction((manager) => this.join(manager.queryRunner!, operation));
    return this.runOnPool(operation, options, true);
  }

  async join<T>(runner: QueryRunner, operation: () => Operation<T>): Promise<T> {
    const inTransaction = runner.isTransactionActive;
    const connection = (await runner.connect()) as Connection;
    const send: Send = (statement, begin) => {
      if (runner.isReleased || runner.isTransactionActive !== inTransaction) {
        throw new QueuetyError('The transaction ended before the job was stored. Await the dispatch inside it.');
      }
      return this.send(connection, statement, { own: false, open: true, begin });
    };
    return drive(
      operation(),
      send,
      inTransaction ? this.nestedBracket : { begin: 'BEGIN', commit: 'COMMIT', rollback: 'ROLLBACK' },
    );
  }

  transaction<T>(work: (manager: EntityManager) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.withRunner(async (runner) => {
      await runner.startTransaction('READ COMMITTED');
      try {
        return await commitAfter(runner, () => work(runner.manager), signal);
      } finally {
        const undo = this.undoIdleLimit.get(runner);
        if (undo) await this.join(runner, () => execute(undo)).catch(() => undefined);
      }
    });
  }

  async limitIdleTime(runner: QueryRunner, limitMs: number): Promise<void> {
    const { set, undo } = this.idleLimit(
      Math.min(Math.max(Math.ceil(limitMs / 1000), IDLE_TRANSACTION_SECONDS), MAX_IDLE_SECONDS),
    );
    await this.join(runner, () => execute(set));
    if (undo) this.undoIdleLimit.set(runner, undo);
  }

  borrow<T>(operation: () => Operation<T>): Promise<T> {
    return this.withRunner((runner) => this.join(runner, operation));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.pools.values()].map((pool) => pool.close()));
  }

  protected pool(purpose: Purpose): ConnectionPool<Connection> {
    const name = POOL_OF[purpose];
    return entry(
      this.pools,
      name,
      () => new ConnectionPool(this.poolOptions(POOL_SIZES[name]), (pool) => this.lend(pool)),
    );
  }

  /** False where the app's code makes the socket, logs in or checks the certificate. None of that can be sent to a thread. */
  protected canConnectDirectly(): boolean {
    type Tls = { checkServerIdentity?: unknown; secureContext?: unknown };
    const options = this.dataSource.options as {
      ssl?: Tls;
      extra?: { ssl?: Tls; stream?: unknown; authPlugins?: unknown };
    };
    const { stream, authPlugins, ssl = options.ssl } = options.extra ?? {};
    return !stream && !authPlugins && !ssl?.checkServerIdentity && !ssl?.secureContext;
  }

  /** Called when a connection has gone silent. */
  protected distrustConnections(): void {
    for (const pool of this.pools.values()) pool.distrustAll();
  }

  private async withRunner<T>(work: (runner: QueryRunner) => Promise<T>): Promise<T> {
    if (!this.dataSource.isInitialized)
      throw new QueuetyError('The data source is closed, so nothing can be stored or read.');
    const runner = this.dataSource.createQueryRunner('master');
    try {
      return await work(runner);
    } finally {
      await runner.release();
    }
  }

  private async runOnPool<T>(operation: () => Operation<T>, options: RunOptions, mayRepeat: boolean): Promise<T> {
    const { purpose, onSent, deadlineMs = DEFAULT_DEADLINE_MS } = options;
    const loan = await this.pool(purpose).acquire(deadlineMs);
    let [open, broken, mayHaveLanded] = [false, false, false];
    const send: Send = async (statement, begin) => {
      if (broken) throw new NoAnswerError('The connection to the database was lost.');
      mayHaveLanded ||= statement.sql.text === this.ownBracket.commit || (!open && !begin && purpose !== 'read');
      const sending = this.send(loan.connection, statement, { own: true, open, begin, onSent });
      open ||= begin !== undefined;
      try {
        return await withDeadline(sending, deadlineMs, () => this.distrustConnections());
      } catch (error) {
        broken = this.classify(error) === 'unreachable';
        throw error;
      }
    };
    try {
      return await drive(operation(), send, this.ownBracket);
    } catch (error) {
      // The server drops a transaction that a blocked event loop left idle. Nothing of it was kept.
      if (!mayRepeat || !broken || mayHaveLanded || error instanceof NoAnswerError || this.closed) throw error;
    } finally {
      if (broken) loan.destroy();
      else loan.release();
    }
    return this.runOnPool(operation, options, false);
  }
}
