import { chunks, groupBy, idsOf } from '../../job/collections.js';
import { QueuetyError } from '../../job/errors.js';
import { position } from '../lanes.js';
import { type Operation, select, selectIds } from '../operation.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { type LockedRow, lockJobs } from './lock-jobs.js';

// An edge says that a child waits for a parent, and goes away when the parent's end has been applied to the child.
// A dispatch never locks a parent. It leaves the edge unchecked, and a worker checks it under the parent's lock.

export interface Edge {
  id: number;
  parent: number;
  child: number;
}

export function* addEdges(db: Scope, children: readonly { id: number; parents: readonly number[] }[]): Operation {
  const edges = children.flatMap(({ id, parents }) => parents.map((parent) => ({ parent, child: id, unchecked: 1 })));
  yield* db.insertSerial('edges', edges);
  db.wake.survey ||= edges.length > 0;
}

/** The ids that are neither live nor in the history. Each statement reads both, so a job on the move is not missed. */
export function* missingJobs(db: Scope, ids: readonly number[]): Operation<number[]> {
  const missing = new Set(ids);
  for (const some of chunks([...missing], MAX_ROWS)) {
    const from = (table: 'jobs' | 'history') =>
      sql`SELECT id FROM ${db.dialect.via(table)} WHERE id ${db.dialect.among(some)}`;
    for (const id of yield* selectIds(sql`${from('jobs')} UNION ALL ${from('history')}`)) missing.delete(id);
  }
  return [...missing];
}

export function* requireParents(db: Scope, ids: readonly number[]): Operation {
  const missing = yield* missingJobs(db, ids);
  if (missing.length === 0) return;
  throw new QueuetyError(
    `after() was given job ${missing.slice(0, 10).join(', ')}, which does not exist. It may have been deleted or pruned. Pass the id that dispatch() gave.`,
  );
}

/** Locks the checked edges of these parents, or all edges of these children. */
export function* lockEdges(db: Scope, side: 'parent' | 'child', jobIds: readonly number[]): Operation<Edge[]> {
  let ids: number[] = [];
  for (const some of chunks(jobIds, MAX_ROWS)) {
    const where =
      side === 'parent'
        ? sql`parent ${db.dialect.among(some)} AND unchecked IS NULL`
        : sql`child ${db.dialect.among(some)}`;
    ids = ids.concat(idsOf(yield* select<Edge>(sql`SELECT id FROM ${db.dialect.via('edges', side)} WHERE ${where}`)));
  }
  return yield* db.selectByIds<Edge>('edges', ids, { columns: sql`id, parent, child`, lock: 'wait' });
}

/**
 * Applies the ends of parents to their children, through locked edges. Gives the locked children that must be
 * cancelled. The edge of a child that is locked elsewhere is left unchecked, to be applied later.
 */
export function* applyEdges(
  db: Scope,
  edges: readonly Edge[],
  completedParents: ReadonlySet<number>,
): Operation<LockedRow[]> {
  if (edges.length === 0) return [];
  const edgesOf = groupBy(edges, (edge) => edge.child);
  const { rows, busy } = yield* lockJobs(db, [...edgesOf.keys()]);
  yield* db.updateByIds('edges', idsOf(edges.filter((edge) => busy.has(edge.child))), { unchecked: 1 });
  yield* db.deleteByIds('edges', idsOf(edges.filter((edge) => !busy.has(edge.child))));
  db.wake.survey ||= busy.size > 0;

  const doomed: LockedRow[] = [];
  const updates = [];
  for (const row of rows) {
    const own = edgesOf.get(row.id)!;
    if (own.some((edge) => !completedParents.has(edge.parent))) {
      doomed.push(row);
      continue;
    }
    const now = yield* db.now();
    const changed = { blockers: row.blockers - own.length, run_at: Math.max(row.run_at, now) };
    const at = position({ ...row, ...changed }, now);
    db.wake.addJob(at.line, row.id);
    updates.push({ id: row.id, ...changed, ...at });
  }
  yield* db.updateRows('jobs', updates);
  return doomed;
}

/** Remembers jobs that leave without having completed. A parent that is gone with no tombstone had completed. */
export function* addTombstones(db: Scope, ids: readonly number[]): Operation {
  yield* db.insertRows(
    'tombstones',
    ids.map((id) => ({ id, removed_at: db.dialect.now })),
  );
}
