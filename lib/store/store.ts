import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSource } from 'typeorm';
import { reviveError } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import type { JobEvents } from '../job/events.js';
import type { Job } from '../job/job.js';
import { Announcer } from './announcer.js';
import type { Database, Notify, RunOptions } from './database.js';
import { isCurrent, migrateUp } from './migrations/migrate.js';
import { openDatabase } from './open-database.js';
import type { Operation } from './operation.js';
import { findJobs } from './operations/read-jobs.js';
import { writeTallies } from './operations/tallies.js';
import { Scope, type StoreSettings } from './scope.js';
import { type AppTransaction, TransactionTracker } from './transaction-tracker.js';

/** Calls a function outside every caller's async context, so that nothing shared sees one caller's transaction or tenant. */
export type Detached = <T>(fn: () => T) => T;

export interface StoreOptions extends StoreSettings {
  detached: Detached;
  tablePrefix: string;
  migrate: boolean;
}

/** One of the functions in `operations/`, which are the storage contract, with its arguments. */
export type Task<T> = (db: Scope) => Operation<T>;

export interface TaskOptions extends RunOptions {
  /** How long to keep trying while another transaction holds a lock. */
  patienceMs?: number;
}

interface Done<T> {
  value: T;
  scope: Scope;
  jobs: Job[];
}

const PATIENCE_MS = 60_000;
const MAX_CONFLICTS = 20;

/** Runs storage operations on the app's data source, and tells of what they did once it is committed. */
export class Store {
  readonly database: Database;
  readonly announcer: Announcer;
  readonly detached: Detached;
  readonly transactions: TransactionTracker;
  private isOpen = false;
  private opening?: Promise<void>;

  constructor(
    readonly dataSource: DataSource,
    private readonly options: StoreOptions,
    private readonly events: JobEvents,
  ) {
    this.detached = options.detached;
    this.database = openDatabase(dataSource, options.tablePrefix);
    this.announcer = new Announcer(this.database);
    this.transactions = new TransactionTracker({
      ended: () => this.detached(() => this.database.transactionEnded?.()),
      dropped: () => (this.isOpen = false),
    });
    dataSource.subscribers.push(this.transactions);
  }

  /** Makes sure that the tables are at this release's version. */
  async open(): Promise<void> {
    if (this.isOpen) return;
    await (this.opening ??= this.detached(() => this.checkTables()).finally(() => (this.opening = undefined)));
    this.isOpen = true;
  }

  async close(): Promise<void> {
    await this.announcer.close();
    await this.database.close();
  }

  read<T>(task: Task<T>): Promise<T> {
    return this.run(task, { purpose: 'read' });
  }

  write<T>(task: Task<T>): Promise<T> {
    return this.run(task, { purpose: 'write' });
  }

  /** Runs a task outside any transaction of the app's. */
  run<T>(task: Task<T>, options: TaskOptions): Promise<T> {
    return this.detached(async () => {
      const startedAt = performance.now();
      for (let tries = 0; ; tries++) {
        try {
          if (!this.isOpen) await this.open();
          return this.publish(await this.runOnce(task, options));
        } catch (error) {
          const failure = this.database.classify(error);
          if (failure === 'missing' && this.options.migrate && tries === 0) await this.repair();
          else if (failure === 'conflict' && tries < MAX_CONFLICTS) await sleep(Math.random() * 2 * tries);
          else if (failure === 'blocked' && performance.now() - startedAt < (options.patienceMs ?? PATIENCE_MS))
            await sleep(Math.min(2 ** tries, 250));
          else throw error;
        }
      }
    });
  }

  /** Runs a task in the app's open transaction, which cannot end until `check`, if given, and the task have. */
  join<T>(transaction: AppTransaction, task: Task<T>, check?: () => Promise<void> | void): Promise<T> {
    return transaction.enqueue(async () => {
      if (this.isOpen || !this.database.sharesConnection) await this.open();
      else await this.checkTables((operation) => this.database.join(transaction.runner, operation));
      await check?.();
      if (!transaction.isOpen) {
        throw new QueuetyError('The transaction ended before the job was sent. Await the dispatch inside it.');
      }
      const done = await this.database.join(transaction.runner, () => this.perform(task));
      transaction.onCommit.push(() => this.detached(() => this.publish(done)));
      return done.value;
    });
  }

  private runOnce<T>(task: Task<T>, { purpose, deadlineMs }: RunOptions): Promise<Done<T>> {
    let scope: Scope;
    const onSent = (notify: Notify) => (scope.isAnnounced = this.announcer.announceEarly(scope.expectedLines, notify));
    return this.database.run(() => this.perform(task, (scope = this.newScope())), { purpose, deadlineMs, onSent });
  }

  private newScope(): Scope {
    return new Scope(this.database.dialect, this.options, this.events);
  }

  private repair(): Promise<void> {
    const { database } = this;
    return (this.opening ??= database
      .borrow(() => migrateUp(database.dialect, { repair: true }), 'write')
      .finally(() => (this.opening = undefined)));
  }

  private async checkTables(run: Database['borrow'] = (...args) => this.database.borrow(...args)): Promise<void> {
    const { database } = this;
    if (await run(() => isCurrent(database.dialect), 'read')) return;
    if (this.options.migrate) return run(() => migrateUp(database.dialect), 'write');
    throw new QueuetyError(
      `Queuety's tables (${this.options.tablePrefix}*) are missing or out of date, and migrate is false. Run \`queuety migrate\`, or add queuetyMigrations() to the app's migrations.`,
    );
  }

  private *perform<T>(task: Task<T>, scope = this.newScope()): Operation<Done<T>> {
    const value = yield* task(scope);
    yield* writeTallies(scope);
    const jobs =
      scope.events.length > 0 ? yield* findJobs(scope, [...new Set(scope.events.map((event) => event.id))]) : [];
    return { value, scope, jobs };
  }

  private publish<T>({ value, scope, jobs }: Done<T>): T {
    this.announcer.announce(scope.wake, { isSent: scope.isAnnounced });
    const jobsById = new Map(jobs.map((job) => [job.id, job]));
    for (const { name, id, error, durationMs } of scope.events) {
      const job = jobsById.get(id);
      if (!job) continue;
      if (name === 'completed') this.events.emit(name, { job, result: job.result, durationMs });
      else if (name === 'cancelled') this.events.emit(name, { job, durationMs });
      else this.events.emit(name, { job, error: error ?? reviveError(job.errors.at(-1)!), durationMs });
    }
    return value;
  }
}
