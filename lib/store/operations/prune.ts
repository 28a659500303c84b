import { idsOf } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../../job/job.js';
import { BEGIN, execute, type Operation, select, selectIds } from '../operation.js';
import { Flag, statusCode } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { firstAge } from '../shelves.js';
import { assignments, sql } from '../sql.js';
import { addTombstones, applyEdges, lockEdges } from './edges.js';
import { endJobs } from './end.js';

/** Far longer than any transaction that dispatched a child before its parent was removed. */
const TOMBSTONE_MS = 7 * 24 * 3_600_000;
const PRUNE_PAGE = 2_000;

interface FinishedRow {
  id: number;
  queue: string;
  handler: string;
  status: number;
  flags: number;
  shelf: number | null;
  age: number | null;
  run_from: number | null;
}

const FINISHED_COLUMNS = sql`id, queue, handler, status, flags, shelf, age, run_from`;

/** Removes jobs from the history. Gives how many there were. */
export function* removeFinished(db: Scope, ids: readonly number[]): Operation<number> {
  const rows = yield* db.selectByIds<FinishedRow>('history', ids, { columns: FINISHED_COLUMNS, lock: 'wait' });
  yield* remove(db, rows);
  for (const row of rows) if (row.run_from !== null) yield* handOverRun(db, row);
  return rows.length;
}

/** Moves the index entries of a run whose last job has been removed to the one that is last now. */
function* handOverRun(db: Scope, { id, shelf, age, run_from }: FinishedRow): Operation {
  const from = db.dialect.via('history');
  for (;;) {
    const [last] = yield* selectIds(
      sql`SELECT id FROM ${from} WHERE id BETWEEN ${run_from} AND ${id} ORDER BY id DESC LIMIT 1`,
    );
    // Another transaction may have removed that one too.
    if (
      last === undefined ||
      (yield* execute(sql`UPDATE ${from} SET ${assignments({ shelf, age, run_from })} WHERE id = ${last}`))
    )
      return;
  }
}

/** Children that wait for a buried job are cancelled when it goes. */
function* remove(db: Scope, rows: readonly FinishedRow[]): Operation {
  yield* db.deleteByIds('history', idsOf(rows));
  for (const row of rows) db.counts.add(row, FINISHED_STATUSES[row.status]!, -1);
  const uncompleted = rows.filter((row) => row.status !== statusCode('completed'));
  yield* addTombstones(db, idsOf(uncompleted));
  const edges = yield* lockEdges(db, 'parent', idsOf(uncompleted.filter((row) => row.flags & Flag.HasChildren)));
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
  const rows = yield* select<FinishedRow>(sql`
    SELECT ${FINISHED_COLUMNS} FROM ${dialect.via('history', 'age')} WHERE age BETWEEN ${firstAge(status)} AND ${firstAge(status) + Math.max(until, 0)}
    ORDER BY age LIMIT ${PRUNE_PAGE} ${dialect.skipLocked}`);
  const page: FinishedRow[] = [];
  let inRuns = 0;
  for (const row of rows) {
    if (inRuns >= MAX_ROWS) break;
    page.push(row);
    if (row.run_from === null) continue;
    const count = yield* execute(dialect.deleteFrom('history', sql`id BETWEEN ${row.run_from} AND ${row.id - 1}`));
    db.counts.add(row, status, -count);
    inRuns += count;
  }
  yield* remove(db, page);
  return { removed: page.length + inRuns, hasMore: page.length < rows.length || rows.length === PRUNE_PAGE };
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
