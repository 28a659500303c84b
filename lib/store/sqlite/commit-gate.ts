import { AsyncLocalStorage } from 'node:async_hooks';
import type { EntitySubscriberInterface, QueryRunner } from 'typeorm';
import { type Deferred, deferred } from '../../job/waiting.js';

/**
 * Keeps the rest of the app out of a transaction that Queuety has opened on the shared connection. A write that fell
 * inside it would resolve, and then be lost if a job's `commit` rolled back.
 */
export class CommitGate implements EntitySubscriberInterface {
  private readonly inside = new AsyncLocalStorage<object>();
  private closed?: { holder: object; opened: Deferred<void> };

  /** `whenFree` calls its argument as soon as no transaction is open, in turn with all else that waits for that. */
  constructor(private readonly whenFree: (step: () => void) => unknown) {}

  get isClosed(): boolean {
    return this.closed !== undefined;
  }

  /** Runs `work`, whose statements pass the gate once it has called `close`. */
  hold<T>(work: (close: () => void) => T): T {
    const holder = {};
    return this.inside.run(holder, work, () => (this.closed = { holder, opened: deferred() }));
  }

  open(): void {
    this.closed?.opened.resolve();
    this.closed = undefined;
  }

  beforeQuery(): Promise<void> | void {
    if (this.keepsOut()) return this.closed!.opened.promise;
  }

  beforeTransactionStart({ queryRunner }: { queryRunner: QueryRunner }): Promise<unknown> | void {
    // TypeORM has marked the runner as in a transaction already, and the end of ours will unmark it.
    if (this.keepsOut())
      return Promise.resolve(this.whenFree(() => Object.assign(queryRunner, { isTransactionActive: true })));
  }

  private keepsOut(): boolean {
    return this.closed !== undefined && this.inside.getStore() !== this.closed.holder;
  }
}
