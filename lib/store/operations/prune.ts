import { idsOf } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../../job/job.js';
import { type Operation, selectIds } from '../operation.js';
import { Flag, statusCode } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { addTombstones, applyEdges, lockEdges } from './edges.js';
import { endJobs } from './end.js';

/** Far longer than any transaction that dispatched a child before its parent was removed. */
const TOMBSTONE_MS = 7 * 24 * 3_600_000;

interface FinishedRow {
  id: number;
  queue: string;
  handler: string;
  status: number;
  flags: number;
}

/** Removes jobs from the history. Children that wait for a buried one are cancelled. Gives how many were removed. */
export function* removeFinished(
  db: Scope,
  ids: readonly number[],
  lock: 'wait' | 'skip',
  only?: FinishedStatus,
): Operation<number> {
  const found = yield* db.selectByIds<FinishedRow>('history', ids, {
    columns: sql`id, queue, handler, status, flags`,
    lock,
  });
  const rows = found.filter((row) => !only || row.status === statusCode(only));
  yield* db.deleteByIds('history', idsOf(rows));
  for (const row of rows) db.counts.add(row, FINISHED_STATUSES[row.status]!, -1);
  const uncompleted = rows.filter((row) => row.status !== statusCode('completed'));
  yield* addTombstones(db, idsOf(uncompleted));
  const edges = yield* lockEdges(db, 'parent', idsOf(uncompleted.filter((row) => row.flags & Flag.HasChildren)));
  yield* endJobs(
    db,
    (yield* applyEdges(db, edges, new Set())).map((row) => ({ row, status: 'cancelled' })),
  );
  return rows.length;
}

/** Removes a page of the jobs that ended with `status` no later than `until`, in epoch milliseconds. Gives how many. */
export function* pruneJobs(db: Scope, { status, until }: { status: FinishedStatus; until: number }): Operation<number> {
  const ids = yield* selectIds(sql`
    SELECT id FROM ${db.dialect.via('history', 'age')} WHERE status = ${statusCode(status)} AND finished_at <= ${until}
    ORDER BY finished_at LIMIT ${MAX_ROWS}`);
  return yield* removeFinished(db, ids, 'skip', status);
}

/** Removes a page of the batches that ended no later than `until` and have no members left. Gives whether there may be more. */
export function* pruneBatches(db: Scope, until: number): Operation<boolean> {
  const ids = yield* selectIds(sql`
    SELECT id FROM ${db.tables.batches} b WHERE finished_at <= ${until}
    AND (SELECT batch_id FROM ${db.dialect.via('history', 'batch')} WHERE batch_id = b.id LIMIT 1) IS NULL LIMIT ${MAX_ROWS}`);
  // A member's retry may have reopened one.
  const rows = yield* db.selectByIds<{ id: number; finished_at: number | null }>('batches', ids, {
    columns: sql`id, finished_at`,
    lock: 'skip',
  });
  yield* db.deleteByIds('batches', idsOf(rows.filter((row) => row.finished_at !== null)));
  return rows.length === MAX_ROWS;
}

/** Gives whether there may be more. */
export function* pruneTombstones(db: Scope): Operation<boolean> {
  const ids = yield* selectIds(
    sql`SELECT id FROM ${db.dialect.via('tombstones', 'age')} WHERE removed_at < ${db.dialect.now} - ${TOMBSTONE_MS} LIMIT ${MAX_ROWS}`,
  );
  yield* db.deleteByIds('tombstones', ids);
  return ids.length === MAX_ROWS;
}

export function readClock(db: Scope): Operation<number> {
  return db.now();
}
