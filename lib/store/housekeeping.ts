import { FINISHED_STATUSES, type FinishedStatus } from '../job/job.js';
import { pruneBatches, pruneJobs, readClock } from './operations/prune.js';
import { condemnWorker, recoverJobs } from './operations/recover.js';
import type { WorkerRow } from './operations/workers.js';
import type { Task } from './store.js';

// Work of any size, done a page at a time. Workers do it in the background, and the service on request.

/** Runs one task. */
export type Runner = <T>(task: Task<T>) => Promise<T>;

/** How long jobs are kept in each status, in milliseconds. `false` or absent keeps them. */
export type Retention = Partial<Record<FinishedStatus, number | false>>;

/** Gives the number of jobs removed. Stops between pages once `keepGoing` is false. */
export async function prune(run: Runner, retention: Retention, keepGoing = () => true): Promise<number> {
  const now = await run(readClock);
  let removed = 0;
  let batchesUntil: number | undefined;
  for (const status of FINISHED_STATUSES) {
    const keepMs = retention[status];
    if (typeof keepMs !== 'number') continue;
    batchesUntil ??= now - keepMs;
    for (let hasMore = true; hasMore && keepGoing();) {
      const page = await run((db) => pruneJobs(db, { status, until: now - keepMs }));
      removed += page.removed;
      hasMore = page.hasMore;
    }
  }
  while (batchesUntil !== undefined && keepGoing() && (await run((db) => pruneBatches(db, batchesUntil))));
  return removed;
}

/** Recovers the jobs of expired workers. Gives how many. */
export async function recover(run: Runner, workers: readonly WorkerRow[]): Promise<number> {
  let total = 0;
  for (const worker of workers) {
    if (!(await run((db) => condemnWorker(db, worker)))) continue;
    // Jobs that are locked now are left to the next look.
    for (let more = true; more;) {
      const { recovered, done } = await run((db) => recoverJobs(db, worker));
      total += recovered;
      more = !done && recovered > 0;
    }
  }
  return total;
}
