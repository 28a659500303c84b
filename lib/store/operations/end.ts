import { groupBy, idsOf } from '../../job/collections.js';
import type { FinishedStatus } from '../../job/job.js';
import { execute, type Operation } from '../operation.js';
import { ENDING_COLUMNS, Flag, KEPT_COLUMNS, statusCode } from '../rows.js';
import { type EventDetails, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { BatchChanges, countMembers } from './batches.js';
import { addTombstones, applyEdges, lockEdges } from './edges.js';
import { enqueueBurialHooks } from './hooks.js';
import { freeKeys, type KeyHolder, type LockedRow } from './lock-jobs.js';
import { shelve } from './shelve.js';
import { freeUsage } from './usage.js';

export interface Ending {
  row: LockedRow;
  status: FinishedStatus | 'deleted';
  result?: string | null;
  /** Its handler has `failed()`. */
  hasFailedHook?: boolean;
  event?: EventDetails;
}

/** Moves the rows of locked jobs to the history. */
export function* archive(
  db: Scope,
  jobs: readonly { id: number; result?: string | null }[],
  status: FinishedStatus,
): Operation {
  for (const where of db.dialect.byIds(idsOf(jobs))) {
    yield* execute(sql`
      INSERT INTO ${db.tables.history} (${KEPT_COLUMNS}, ${ENDING_COLUMNS})
      SELECT ${KEPT_COLUMNS}, ${statusCode(status)}, ${db.dialect.now} FROM ${db.dialect.via('jobs')} WHERE ${where}`);
    yield* execute(db.dialect.deleteFrom('jobs', where));
  }
  yield* db.updateRows(
    'history',
    jobs.flatMap(({ id, result }) => (result ? { id, result } : [])),
  );
}

/** What may hang on a job. */
export interface Tied extends KeyHolder {
  queue: string;
  flags: number;
  batch_id: number | null;
}

/**
 * Ends locked jobs, and the children that are cancelled with them. `completed` are jobs that are in the history
 * already, and whose ties are still to be undone.
 */
export function* endJobs(db: Scope, first: readonly Ending[], completed: readonly Tied[] = []): Operation {
  const batches = new BatchChanges();
  let endings = first.concat(yield* untie(db, completed, { status: 'completed', batches }));
  const seen = new Set<number>();
  // A child can be doomed by one parent while it is ending for another reason.
  while ((endings = endings.filter(({ row }) => !seen.has(row.id) && seen.add(row.id))).length > 0) {
    let cancelled: Ending[] = [];
    for (const [status, group] of groupBy(endings, (ending) => ending.status)) {
      yield* store(db, group, status);
      if (status === 'buried') yield* enqueueBurialHooks(db, group);
      const rows = group.map((ending) => ending.row);
      cancelled = cancelled.concat(yield* untie(db, rows, { status, batches }));
    }
    endings = cancelled;
  }
  yield* countMembers(db, batches);
}

/** Frees what ended jobs held, and tells their batches and their children. Gives the children that must be cancelled. */
function* untie(
  db: Scope,
  jobs: readonly Tied[],
  { status, batches }: { status: Ending['status']; batches: BatchChanges },
): Operation<Ending[]> {
  yield* freeUsage(db, jobs);
  yield* freeKeys(db, jobs);
  for (const job of jobs) batches.add(job, status === 'deleted' ? 'cancelled' : status, 1);
  // A buried parent may yet be retried, so its children keep waiting.
  if (status === 'buried') return [];
  const parents = idsOf(jobs.filter((job) => job.flags & Flag.HasChildren));
  const doomed = yield* applyEdges(
    db,
    yield* lockEdges(db, 'parent', parents),
    new Set(status === 'completed' ? parents : []),
  );
  return doomed.map((row) => ({ row, status: 'cancelled' }));
}

function* store(db: Scope, endings: readonly Ending[], status: Ending['status']): Operation {
  const isKept = ({ row }: Ending) => status !== 'deleted' && !(row.flags & Flag.Hidden);
  const dropped = endings.filter((ending) => !isKept(ending)).map(({ row }) => row.id);
  yield* db.deleteByIds('jobs', dropped);
  db.wake.ended = true;
  if (status === 'deleted') return yield* addTombstones(db, dropped);

  const kept = endings.filter(isKept);
  yield* archive(
    db,
    kept.map(({ row, result }) => ({ id: row.id, result })),
    status,
  );
  yield* shelve(
    db,
    kept.map(({ row }) => row),
    status,
  );
  for (const { row, event } of kept) db.note(status, row, event);
}
