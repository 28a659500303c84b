import { idsOf } from '../../job/collections.js';
import { BEGIN, BlockedError, type Operation } from '../operation.js';
import { Flag } from '../rows.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';
import { endJobs } from './end.js';
import { lockJobs } from './lock-jobs.js';
import { removeFinished } from './prune.js';

/** Ends pending jobs now, and asks the workers of running ones to. Gives the ids of the jobs that were live. */
function* stopJobs(db: Scope, ids: readonly number[], status: 'cancelled' | 'deleted'): Operation<number[]> {
  yield BEGIN;
  const { rows, busy } = yield* lockJobs(db, ids);
  if (busy.size > 0) throw new BlockedError();
  const live = rows.filter((row) => !(row.flags & Flag.DeleteRequested));
  const running = live.filter((row) => row.claim !== 0);
  // A running job keeps its lease and its limits until its handler has stopped.
  yield* db.updateByIds('jobs', idsOf(running), {
    flags: sql`flags | ${status === 'deleted' ? Flag.DeleteRequested : Flag.CancelRequested}`,
  });
  db.wake.stop ||= running.length > 0;
  yield* endJobs(
    db,
    live.filter((row) => row.claim === 0).map((row) => ({ row, status })),
  );
  return idsOf(live);
}

/** Gives the number of jobs that had not ended. */
export function* cancelJobs(db: Scope, ids: readonly number[]): Operation<number> {
  return (yield* stopJobs(db, ids, 'cancelled')).length;
}

/** Gives the number of jobs that existed. */
export function* deleteJobs(db: Scope, ids: readonly number[]): Operation<number> {
  const stopped = new Set(yield* stopJobs(db, ids, 'deleted'));
  return (
    stopped.size +
    (yield* removeFinished(
      db,
      ids.filter((id) => !stopped.has(id)),
    ))
  );
}
