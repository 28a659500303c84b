import type { EntitySubscriberInterface, QueryRunner } from 'typeorm';

interface Joined {
  /** Settles when the last operation that joined has. */
  tail: Promise<unknown>;
  onCommit: (() => void)[];
}

/** Follows the app's transactions, as a TypeORM subscriber, for the operations that have joined them. */
export class TransactionTracker implements EntitySubscriberInterface {
  /** By the runner's broadcaster, which is the same object through a proxy of the runner. */
  private readonly joined = new WeakMap<object, Joined>();

  constructor(private readonly onEnded: () => void) {}

  /** Runs `work` after what joined earlier, and before the transaction ends, even if the caller does not await it. */
  enqueue<T>(runner: QueryRunner, work: (onCommit: (callback: () => void) => void) => Promise<T>): Promise<T> {
    const joined = this.joined.get(runner.broadcaster) ?? { tail: Promise.resolve(), onCommit: [] };
    this.joined.set(runner.broadcaster, joined);
    const result = joined.tail.then(() => work((callback) => joined.onCommit.push(callback)));
    joined.tail = result.catch(() => undefined);
    return result;
  }

  beforeTransactionCommit({ queryRunner }: { queryRunner: QueryRunner }): Promise<unknown> | void {
    return this.joined.get(queryRunner.broadcaster)?.tail;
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
    const joined = this.joined.get(runner.broadcaster);
    this.joined.delete(runner.broadcaster);
    this.onEnded();
    return joined?.onCommit ?? [];
  }
}
