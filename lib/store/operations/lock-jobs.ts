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

export interface LockedRow extends LiveRow {
  /** It holds its unique key, which is now locked too. */
  holdsKey?: boolean;
}

interface KeyRow {
  id: string;
  job_id: number;
}

/** Locks live jobs and the keys that they hold. Never waits: a caller's transaction may hold either for long. */
export function* lockJobs(db: Scope, ids: readonly number[]): Operation<LockedJobs> {
  const rows = yield* db.selectByIds<LockedRow>('jobs', ids, { columns: LIVE_COLUMNS, lock: 'skip' });
  const locked = new Set(idsOf(rows));
  const skipped = yield* db.selectByIds<{ id: number }>(
    'jobs',
    ids.filter((id) => !locked.has(id)),
    { columns: sql`id` },
  );
  const busy = new Set(idsOf(skipped));

  const keys = [...new Set(rows.flatMap((row) => row.unique_key ?? []))];
  if (keys.length === 0) return { rows, busy };
  const columns = sql`id, job_id`;
  const lockedKeys = new Map(
    (yield* db.selectByIds<KeyRow>('keys', keys, { columns, lock: 'skip' })).map((key) => [key.id, key.job_id]),
  );
  for (const key of yield* db.selectByIds<KeyRow>(
    'keys',
    keys.filter((id) => !lockedKeys.has(id)),
    { columns },
  )) {
    if (locked.has(key.job_id)) busy.add(key.job_id);
  }
  for (const row of rows) row.holdsKey = lockedKeys.get(row.unique_key!) === row.id;
  return { rows: rows.filter((row) => !busy.has(row.id)), busy };
}

export function* freeKeys(db: Scope, rows: readonly LockedRow[]): Operation {
  yield* db.deleteByIds(
    'keys',
    rows.flatMap((row) => (row.holdsKey ? row.unique_key : [])),
  );
}
