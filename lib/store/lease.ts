import type { KeepsJobsAlive } from '../job/job-context.js';
import type { DirectStatement } from './database.js';
import { newToken } from './operations/claim.js';
import { registerWorker, renewal, renewWorker, retireWorker, type WorkerProfile } from './operations/workers.js';
import type { Store, Task } from './store.js';

const MIN_DEADLINE_MS = 1_000;
const MAX_DEADLINE_MS = 10_000;

/** A worker's row in the store. One write renews it, however many jobs the worker holds. */
export class Lease implements KeepsJobsAlive {
  /** Changes when the lease is lost and taken anew. */
  id = newToken();
  /** False until it is taken, and from when a renewal finds it lost. */
  isHeld = false;
  /** Short enough that a renewal on a silent connection can be tried again on another before the lease lapses. */
  readonly deadlineMs: number;

  constructor(
    private readonly store: Store,
    private readonly leaseMs: number,
    private readonly profile: () => WorkerProfile,
  ) {
    this.deadlineMs = Math.min(Math.max(leaseMs / 3, MIN_DEADLINE_MS), MAX_DEADLINE_MS);
  }

  /** Takes the lease, or stores a changed profile. */
  async take(): Promise<void> {
    await this.run((db) => registerWorker(db, { id: this.id, leaseMs: this.leaseMs, profile: this.profile() }));
    this.isHeld = true;
  }

  keepAlive(): Promise<void> {
    return this.touch(this.leaseMs);
  }

  /** Shows that the worker can write, and leaves the expiry where it is unless `leaseMs` is given. */
  async touch(leaseMs?: number): Promise<void> {
    const { id } = this;
    if ((await this.run((db) => renewWorker(db, { id, leaseMs }))) || id !== this.id) return;
    this.isHeld = false;
    this.id = newToken();
  }

  async release({ mayOwnJobs }: { mayOwnJobs: boolean }): Promise<void> {
    this.isHeld = false;
    await this.run((db) => retireWorker(db, { id: this.id, mayOwnJobs }));
  }

  /** The renewal, in a form that another thread can send. */
  directRenewal(): Promise<DirectStatement | null> {
    const { database } = this.store;
    return database.directStatement(renewal(database.dialect, { id: this.id, leaseMs: this.leaseMs }));
  }

  private run<T>(task: Task<T>): Promise<T> {
    return this.store.run(task, { purpose: 'worker', deadlineMs: this.deadlineMs, patienceMs: this.deadlineMs });
  }
}
