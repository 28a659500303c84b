import { idsOf } from '../../job/collections.js';
import type { FinishedStatus } from '../../job/job.js';
import { BUNDLE_COLUMNS, type BundleRow, firstAge, unpackIds } from '../bundles.js';
import { BEGIN, type Operation, select, selectIds } from '../operation.js';
import { Flag, type StateRow, statusCode } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { addTombstones, applyEdges, lockEdges } from './edges.js';
import { endJobs } from './end.js';
import { dropBundles, unshelve } from './shelve.js';

/** Far longer than any transaction that dispatched a child before its parent was removed. */
const TOMBSTONE_MS = 7 * 24 * 3_600_000;
const BUNDLES_PER_PAGE = 500;

type FinishedRow = Pick<StateRow, 'id' | 'queue' | 'handler' | 'flags'> & { status: number };

function lockFinished(db: Scope, ids: readonly number[]): Operation<FinishedRow[]> {
  return db.selectByIds('history', ids, { columns: sql`id, queue, handler, status, flags`, lock: 'wait' });
}

/** Removes jobs from the history. Gives how many there were. */
export function* removeFinished(db: Scope, ids: readonly number[]): Operation<number> {
  const rows = yield* lockFinished(db, ids);
  yield* unshelve(db, rows);
  yield* forget(
    db,
    rows.filter((row) => row.status !== statusCode('completed')),
  );
  return rows.length;
}

/** For removed jobs that did not complete. Children that wait for a buried job are cancelled when it goes. */
function* forget(db: Scope, rows: readonly FinishedRow[]): Operation {
  yield* addTombstones(db, idsOf(rows));
  const edges = yield* lockEdges(db, 'parent', idsOf(rows.filter((row) => row.flags & Flag.HasChildren)));
  yield* endJobs(
    db,
    (yield* applyEdges(db, edges, new Set())).map((row) => ({ row, status: 'cancelled' })),
  );
}

/** Removes a page of the jobs that ended with `status` no later than `until`, in epoch milliseconds. */
export function* pruneJobs(
  db: Scope,
  { status, until }: { status: FinishedStatus; until: number },
): Operation<{ removed: number; hasMore: boolean }> {
  const { dialect } = db;
  yield BEGIN;
  const due = yield* select<BundleRow>(sql`
    SELECT ${BUNDLE_COLUMNS} FROM ${dialect.via('bundles', 'age')} WHERE age BETWEEN ${firstAge(status)} AND ${firstAge(status) + Math.max(until, 0)}
    ORDER BY age LIMIT ${BUNDLES_PER_PAGE} ${dialect.skipLocked}`);
  const page: BundleRow[] = [];
  const ids: number[] = [];
  for (const bundle of due) {
    if (ids.length >= MAX_ROWS) break;
    page.push(bundle);
    ids.push(...unpackIds(bundle));
  }
  const uncompleted = status === 'completed' ? [] : yield* lockFinished(db, ids);
  yield* dropBundles(db, page);
  yield* forget(db, uncompleted);
  return { removed: ids.length, hasMore: page.length < due.length || due.length === BUNDLES_PER_PAGE };
}

/** Removes a page of the batches that ended no later than `until` and have no members left. Gives whether there may be more. */
export function* pruneBatches(db: Scope, until: number): Operation<boolean> {
  const ids = yield* selectIds(sql`
    SELECT id FROM ${db.tables.batches} b WHERE finished_at <= ${until}
    AND (SELECT batch_id FROM ${db.dialect.via('bundles', 'batch')} WHERE batch_id = b.id LIMIT 1) IS NULL LIMIT ${MAX_ROWS}`);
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
