import { setImmediate as nextTurn } from 'node:timers/promises';
import { chunks, groupBy } from '../job/collections.js';
import type { NewJob } from '../store/operations/insert.js';
import { dispatchJobs } from '../store/operations/unique.js';
import { MAX_CHARS, MAX_ROWS } from '../store/scope.js';
import type { Store } from '../store/store.js';

interface Waiting {
  job: NewJob;
  resolve(id: number): void;
  reject(error: unknown): void;
}

/** Stores the dispatches that arrive while one insert is in flight with the next, so they share a commit. No timer. */
export class Coalescer {
  private waiting: Waiting[] = [];
  private writing?: Promise<void>;

  constructor(
    private readonly store: Store,
    private readonly purpose: 'write' | 'unique',
  ) {}

  add(job: NewJob): Promise<number> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ job, resolve, reject });
      this.writing ??= this.store.detached(() => this.writeAll());
    });
  }

  private async writeAll(): Promise<void> {
    // Let every caller that is ready in this turn of the event loop join.
    await new Promise((resolve) => process.nextTick(resolve));
    while (this.waiting.length > 0) {
      const groups = chunks(this.waiting, MAX_ROWS, { of: ({ job }) => job.payload?.length ?? 0, max: MAX_CHARS });
      this.waiting = [];
      for (const group of groups) await this.write(group, 0);
      await nextTurn();
    }
    this.writing = undefined;
  }

  private async write(group: Waiting[], patienceMs?: number): Promise<void> {
    try {
      const ids = await this.store.run(
        (db) =>
          dispatchJobs(
            db,
            group.map(({ job }) => job),
          ),
        { purpose: this.purpose, patienceMs },
      );
      group.forEach((waiting, index) => waiting.resolve(ids[index]!));
    } catch (error) {
      const failure = this.store.database.classify(error);
      if (failure === 'blocked' && patienceMs === 0) {
        // An open transaction holds one of the keys. Each key now waits by itself, beside the next groups.
        for (const sameKey of groupBy(group, ({ job }) => job.unique?.key).values()) void this.write(sameKey);
      } else if (failure === 'refused' && group.length > 1) {
        // Nothing was stored. Halve the group until the job that the database will not take is alone.
        for (const half of chunks(group, Math.ceil(group.length / 2))) await this.write(half, patienceMs);
      } else for (const waiting of group) waiting.reject(error);
    }
  }
}
