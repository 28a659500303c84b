import { chunks, groupBy, idsOf } from '../../job/collections.js';
import type { FinishedStatus } from '../../job/job.js';
import { execute, type Operation } from '../operation.js';
import { Flag, KEPT_COLUMNS } from '../rows.js';
import { type EventDetails, MAX_ROWS, type Scope } from '../scope.js';
import { ENDING_COLUMNS, endingValues } from '../shelves.js';
import { list, sql } from '../sql.js';
import { BatchChanges, countMembers } from './batches.js';
import { addTombstones, applyEdges, lockEdges } from './edges.js';
import { enqueueBurialHooks } from './hooks.js';
import { freeKeys, type LockedRow } from './lock-jobs.js';
import { freeUsage } from './usage.js';

export interface Ending {
  row: LockedRow;
  status: FinishedStatus | 'deleted';
  result?: string | null;
  /** Its handler has `failed()`. */
  hasFailedHook?: boolean;
  event?: EventDetails;
}

/** Moves locked jobs to the history. */
export function* archive(
  db: Scope,
  jobs: readonly { id: number; result?: string | null }[],
  status: FinishedStatus,
): Operation {
  for (const some of chunks(idsOf(jobs), MAX_ROWS)) {
    yield* execute(sql`
      INSERT INTO ${db.tables.history} (${KEPT_COLUMNS}, ${ENDING_COLUMNS})
      SELECT ${KEPT_COLUMNS}, ${endingValues(status, db.dialect.now)} FROM ${db.dialect.via('jobs')} WHERE id IN ${list(some)}`);
    yield* db.deleteByIds('jobs', some);
  }
  yield* db.updateRows(
    'history',
    jobs.flatMap(({ id, result }) => (result ? { id, result } : [])),
  );
}

/**
 * The one way in which a job with ties ends. Frees what it holds, tells its batch and its children, and enqueues its
 * hooks. Children that are cancelled with it end here too.
 */
export function* endJobs(db: Scope, first: readonly Ending[]): Operation {
  const batches = new BatchChanges();
  for (let endings = first; endings.length > 0;) {
    const rows = endings.map((ending) => ending.row);
    yield* freeUsage(db, rows);
    yield* freeKeys(db, rows);
    for (const [status, group] of groupBy(endings, (ending) => ending.status)) yield* store(db, group, status);
    for (const { row, status } of endings) batches.add(row, status === 'deleted' ? 'cancelled' : status, 1);
    yield* enqueueBurialHooks(
      db,
      endings.filter((ending) => ending.status === 'buried'),
    );

    // A buried parent may yet be retried, so its children keep waiting.
    const parents = endings.filter(({ row, status }) => row.flags & Flag.HasChildren && status !== 'buried');
    const edges = yield* lockEdges(
      db,
      'parent',
      parents.map(({ row }) => row.id),
    );
    const completed = new Set(parents.flatMap(({ row, status }) => (status === 'completed' ? row.id : [])));
    endings = (yield* applyEdges(db, edges, completed)).map((row) => ({ row, status: 'cancelled' }));
  }
  yield* countMembers(db, batches);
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
  for (const { row, event } of kept) {
    db.counts.add(row, status, 1);
    db.note(status, row, event);
  }
}
