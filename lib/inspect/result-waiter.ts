import { entry } from '../job/collections.js';
import { showDuration } from '../job/duration.js';
import { reviveError } from '../job/error-record.js';
import { JobBuriedError, JobCancelledError, QueuetyError, TimeoutError } from '../job/errors.js';
import type { Job } from '../job/job.js';
import { Bell, type Deferred, deferred, settlesWithin } from '../job/waiting.js';
import { findJobs, liveIds } from '../store/operations/read-jobs.js';
import type { Store } from '../store/store.js';

const POLL_MS = { first: 10, max: 250 };

/** Waits for jobs to end, in any process. One poll serves all who wait, and a local end cuts it short. */
export class ResultWaiter {
  private readonly waiting = new Map<number, Set<Deferred<unknown>>>();
  private readonly bell = new Bell();
  private pollMs = POLL_MS.first;
  private isPolling = false;

  constructor(private readonly store: Store) {}

  async wait(id: number, timeoutMs: number | undefined): Promise<unknown> {
    const waiter = deferred<unknown>();
    const waiters = entry(this.waiting, id, () => new Set()).add(waiter);
    this.pollMs = POLL_MS.first;
    if (this.isPolling) this.bell.ring();
    else void this.store.detached(() => this.poll());
    if (timeoutMs === undefined || (await settlesWithin(waiter.promise, timeoutMs))) return waiter.promise;
    if (waiters.delete(waiter) && waiters.size === 0) this.waiting.delete(id);
    throw new TimeoutError(`Job ${id} did not end within ${showDuration(timeoutMs)}. It has not been cancelled.`);
  }

  close(): void {
    for (const id of this.waiting.keys())
      this.settle(id, Promise.reject(new QueuetyError(`The app was closed before job ${id} ended.`)));
    this.bell.ring();
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    const unsubscribe = this.store.announcer.subscribe((wake) => wake.ended && this.bell.ring(), { remote: false });
    while (this.waiting.size > 0) {
      // An outage only makes the wait longer.
      await this.look().catch(() => undefined);
      if (this.waiting.size > 0) await this.bell.wait(this.pollMs);
      this.pollMs = Math.min(this.pollMs * 1.5, POLL_MS.max);
    }
    unsubscribe();
    this.isPolling = false;
  }

  private async look(): Promise<void> {
    const ids = [...this.waiting.keys()];
    // As a write, so that on SQLite it never sees a completion that is then rolled back.
    const { ended, jobs } = await this.store.write(function* (db) {
      const live = yield* liveIds(db, ids);
      const gone = ids.filter((id) => !live.has(id));
      return { ended: gone, jobs: new Map((yield* findJobs(db, gone)).map((job) => [job.id, job])) };
    });
    for (const id of ended) {
      const job = jobs.get(id);
      if (!job || job.finishedAt) this.settle(id, new Promise((resolve) => resolve(resultOf(id, job))));
    }
  }

  private settle(id: number, result: Promise<unknown>): void {
    result.catch(() => undefined);
    for (const waiter of this.waiting.get(id) ?? []) waiter.resolve(result);
    this.waiting.delete(id);
  }
}

function resultOf(id: number, job: Job | undefined): unknown {
  if (!job)
    throw new QueuetyError(
      `Job ${id} does not exist. It may have been deleted or pruned, or its transaction may not have committed.`,
    );
  if (job.status === 'completed') return job.result;
  if (job.status === 'cancelled') throw new JobCancelledError(`Job ${id} was cancelled.`);
  const last = job.errors.at(-1);
  throw new JobBuriedError(`Job ${id} was buried. ${last ? `${last.name}: ${last.message}` : ''}`, {
    cause: last && reviveError(last),
  });
}
