import type { EntitySubscriberInterface, QueryRunner } from 'typeorm';

/** One open transaction of the app's. A runner alone would not tell it from the next, since SQLite's is shared. */
export class AppTransaction {
  /** Settles when the last operation that joined has. */
  tail: Promise<unknown> = Promise.resolve();
  readonly onCommit: (() => void)[] = [];
  hasEnded = false;

  constructor(readonly runner: QueryRunner) {}

  get isOpen(): boolean {
    return !this.hasEnded && this.runner.isTransactionActive && !this.runner.isReleased;
  }

  /** Runs `work` after what joined earlier, and before the transaction ends, even if the caller does not await it. */
  enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.tail.then(work);
    this.tail = result.catch(() => undefined);
    return result;
  }
}

/** Follows the app's transactions, as a TypeORM subscriber, for the operations that join them. */
export class TransactionTracker implements EntitySubscriberInterface {
  /** By the runner's broadcaster, which is the same object through a proxy of the runner. */
  private readonly open = new WeakMap<object, AppTransaction>();

  constructor(private readonly listener: { ended(): void; dropped(): void }) {}

  /** The transaction that is open on the runner. */
  of(runner: QueryRunner): AppTransaction {
    const transaction = this.open.get(runner.broadcaster) ?? new AppTransaction(runner);
    this.open.set(runner.broadcaster, transaction);
    return transaction;
  }

  /** Tests often drop the schema under a running app, and a statement that failed would end the caller's transaction. */
  afterQuery({ query }: { query: string }): void {
    if (query.startsWith('DROP TABLE')) this.listener.dropped();
  }

  beforeTransactionCommit({ queryRunner }: { queryRunner: QueryRunner }): Promise<unknown> | void {
    return this.open.get(queryRunner.broadcaster)?.tail;
  }

  beforeTransactionRollback(event: { queryRunner: QueryRunner }): Promise<unknown> | void {
    return this.beforeTransactionCommit(event);
  }

  afterTransactionCommit({ queryRunner }: { queryRunner: QueryRunner }): void {
    for (const callback of this.end(queryRunner)) callback();
  }

  afterTransactionRollback({ queryRunner }: { queryRunner: QueryRunner }): void {
    this.end(queryRunner);
  }

  private end(runner: QueryRunner): (() => void)[] {
    // Only a savepoint has ended.
    if (runner.isTransactionActive) return [];
    const transaction = this.open.get(runner.broadcaster);
    this.open.delete(runner.broadcaster);
    if (transaction) transaction.hasEnded = true;
    this.listener.ended();
    return transaction?.onCommit ?? [];
  }
}
