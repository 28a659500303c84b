import { idsOf } from '../../job/collections.js';
import type { Operation } from '../operation.js';
import { LIVE_COLUMNS, type LiveRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';

export interface LockedJobs {
  rows: LockedRow[];
  /** Live jobs that another transaction has locked, or whose unique key it has. */
  busy: Set<number>;
}

export interface KeyHolder {
  id: number;
  unique_key: string | null;
  /** It holds its unique key, which is now locked. */
  holdsKey?: boolean;
}

export type LockedRow = LiveRow & KeyHolder;

interface KeyRow {
  id: string;
  job_id: number;
}

/** Locks live jobs and the keys that they hold. Never waits: a caller's transaction may hold either for long. */
export function* lockJobs(db: Scope, ids: readonly number[]): Operation<LockedJobs> {
  const rows = yield* db.selectByIds<LockedRow>('jobs', ids, { columns: LIVE_COLUMNS, lock: 'skip' });
  const locked = new Set(idsOf(rows));
  const missed = ids.filter((id) => !locked.has(id));
  const busy = yield* lockHeldKeys(db, rows);
  for (const { id } of yield* db.selectByIds<{ id: number }>('jobs', missed, { columns: sql`id` })) busy.add(id);
  return { rows: rows.filter((row) => !busy.has(row.id)), busy };
}

/** Locks the keys that the jobs hold, and sets `holdsKey`. Gives the jobs whose key another transaction has locked. */
export function* lockHeldKeys(db: Scope, jobs: readonly KeyHolder[]): Operation<Set<number>> {
  const keyed = jobs.filter((job) => job.unique_key !== null);
  const keys = [...new Set(keyed.map((job) => job.unique_key!))];
  const columns = sql`id, job_id`;
  const locked = new Map<string, number>();
  for (const key of yield* db.selectByIds<KeyRow>('keys', keys, { columns, lock: 'skip' }))
    locked.set(key.id, key.job_id);
  for (const job of keyed) job.holdsKey = locked.get(job.unique_key!) === job.id;
  const missed = keys.filter((key) => !locked.has(key));
  const holders = new Set((yield* db.selectByIds<KeyRow>('keys', missed, { columns })).map((key) => key.job_id));
  return new Set(idsOf(keyed).filter((id) => holders.has(id)));
}

export function* freeKeys(db: Scope, jobs: readonly KeyHolder[]): Operation {
  const keys = jobs.filter((job) => job.holdsKey).map((job) => job.unique_key);
  yield* db.deleteByIds('keys', keys);
}
