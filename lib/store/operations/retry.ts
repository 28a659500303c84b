import { idsOf } from '../../job/collections.js';
import { FINISHED_STATUSES } from '../../job/job.js';
import { placeAgain, position } from '../lanes.js';
import { BEGIN, execute, type Operation } from '../operation.js';
import {
  Flag,
  KEPT_COLUMNS,
  LIVE_COLUMNS,
  type LiveRow,
  readOptions,
  STATE_COLUMNS,
  type StateRow,
  statusCode,
  STOP_FLAGS,
} from '../rows.js';
import type { Scope } from '../scope.js';
import { list, sql } from '../sql.js';
import { BatchChanges, countMembers } from './batches.js';
import { addEdges, lockEdges } from './edges.js';
import { unshelve } from './shelve.js';
import { lockKeys } from './unique.js';

type FinishedRow = StateRow & { status: number };

export interface RetryReport {
  retried: number;
  /** Unique jobs that were left, each with the newer job that holds its key. */
  refused: { id: number; holder: number }[];
}

/** Makes up to `MAX_ROWS` pending, buried or cancelled jobs due now. Their attempts are kept. */
export function* retryJobs(db: Scope, ids: readonly number[]): Operation<RetryReport> {
  yield BEGIN;
  const hurried = yield* hurryPending(db, ids);
  const finished = yield* db.selectByIds<FinishedRow>('history', ids, {
    columns: sql`${STATE_COLUMNS}, status`,
    lock: 'wait',
  });
  const { rows, refused } = yield* retakeKeys(
    db,
    finished.filter((row) => row.status !== statusCode('completed')),
  );
  if (rows.length > 0) yield* revive(db, rows);
  return { retried: hurried + rows.length, refused };
}

function* hurryPending(db: Scope, ids: readonly number[]): Operation<number> {
  const now = yield* db.now();
  const pending = (yield* db.selectByIds<LiveRow>('jobs', ids, { columns: LIVE_COLUMNS, lock: 'wait' })).filter(
    (row) => row.claim === 0,
  );
  const updates = pending.map((row) => {
    const run_at = Math.min(row.run_at, now);
    return { id: row.id, run_at, ...position({ ...row, run_at }, now) };
  });
  for (const { line, id } of updates) db.wake.addJob(line, id);
  yield* db.updateRows('jobs', updates);
  return pending.length;
}

function* retakeKeys(
  db: Scope,
  finished: FinishedRow[],
): Operation<{ rows: FinishedRow[]; refused: RetryReport['refused'] }> {
  const holders = yield* lockKeys(
    db,
    finished.flatMap((row) => row.unique_key ?? []),
  );
  const refused: RetryReport['refused'] = [];
  const keys: { id: string; job_id: number }[] = [];
  // Where several jobs have one key, the newest gets it.
  const rows = finished
    .sort((a, b) => b.id - a.id)
    .filter(({ id, unique_key }) => {
      if (unique_key === null) return true;
      const holder = holders.get(unique_key);
      if (holder !== undefined) return !refused.push({ id, holder });
      holders.set(unique_key, id);
      return keys.push({ id: unique_key, job_id: id });
    });
  yield* db.updateRows('keys', keys);
  return { rows, refused };
}

function* revive(db: Scope, rows: readonly FinishedRow[]): Operation {
  const now = yield* db.now();
  yield* execute(sql`
    INSERT INTO ${db.tables.jobs} (${KEPT_COLUMNS})
    SELECT ${KEPT_COLUMNS} FROM ${db.dialect.via('history')} WHERE id IN ${list(idsOf(rows))}`);
  yield* unshelve(db, rows);

  // A job that was cancelled before it ever ran waits for its parents again.
  const parentsOf = (row: FinishedRow) =>
    row.attempts === 0 && row.status === statusCode('cancelled') ? (readOptions(row).dependsOn ?? []) : [];
  const children = rows
    .map((row) => ({ id: row.id, parents: parentsOf(row) }))
    .filter(({ parents }) => parents.length > 0);
  yield* db.deleteByIds('edges', idsOf(yield* lockEdges(db, 'child', idsOf(children))));
  yield* addEdges(db, children);

  const batches = new BatchChanges();
  const updates = rows.map((row) => {
    batches.add(row, FINISHED_STATUSES[row.status]!, -1);
    const changed = {
      flags: row.flags & ~(STOP_FLAGS | Flag.Retrying | Flag.Snoozed),
      run_at: now,
      blockers: parentsOf(row).length,
      ...placeAgain(row),
    };
    const at = position(changed, now);
    db.wake.addJob(at.line, row.id);
    return { id: row.id, ...changed, ...at };
  });
  yield* db.updateRows('jobs', updates);
  yield* countMembers(db, batches);
}
