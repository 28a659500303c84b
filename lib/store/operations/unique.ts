import { idsOf } from '../../job/collections.js';
import { place, position } from '../lanes.js';
import { BEGIN, type Operation } from '../operation.js';
import { Flag, LIVE_COLUMNS, type LiveRow, readOptions } from '../rows.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';
import { heavyFlag, insertJobs, type NewJob, runAt } from './insert.js';

/** Locks the keys, making those that do not exist. Gives the job that holds each key that is taken. */
export function* lockKeys(db: Scope, keys: Iterable<string>): Operation<Map<string, number>> {
  const sorted = [...new Set(keys)].sort();
  yield BEGIN;
  yield* db.ensureRows(
    'keys',
    sorted.map((id) => ({ id })),
  );
  // A locking read, since a caller's snapshot may be older than the key.
  const rows = yield* db.selectByIds<{ id: string; job_id: number | null }>('keys', sorted, {
    columns: sql`id, job_id`,
    lock: 'wait',
  });
  return new Map(rows.flatMap(({ id, job_id }) => (job_id === null ? [] : [[id, job_id]])));
}

/** Stores jobs, but none whose unique key is taken. Gives, in order, the id that stands for each. */
export function* dispatchJobs(db: Scope, jobs: readonly NewJob[]): Operation<number[]> {
  if (!jobs.some((job) => job.unique)) return yield* insertJobs(db, jobs);
  const holders = yield* lockKeys(
    db,
    jobs.flatMap((job) => job.unique?.key ?? []),
  );
  const fresh: NewJob[] = [];
  const firstWithKey = new Map<string, NewJob>();
  const replacements = new Map<string, NewJob>();
  for (const job of jobs) {
    const key = job.unique?.key;
    if (key !== undefined && (holders.has(key) || firstWithKey.has(key))) {
      if (job.unique!.replace) replacements.set(key, job);
      continue;
    }
    if (key !== undefined) firstWithKey.set(key, job);
    fresh.push(job);
  }
  const ids = yield* insertJobs(db, fresh);
  const plainIds: number[] = [];
  fresh.forEach((job, i) => (job.unique ? holders.set(job.unique.key, ids[i]!) : plainIds.push(ids[i]!)));
  yield* db.updateRows(
    'keys',
    [...firstWithKey.keys()].map((id) => ({ id, job_id: holders.get(id)! })),
  );
  yield* replacePayloads(db, new Map([...replacements].map(([key, job]) => [holders.get(key)!, job])));
  let next = 0;
  return jobs.map((job) => (job.unique ? holders.get(job.unique.key)! : plainIds[next++]!));
}

function* replacePayloads(db: Scope, replacements: Map<number, NewJob>): Operation {
  if (replacements.size === 0) return;
  const now = yield* db.now();
  // A job whose key is not freed by its claim may be running, and a lock on it would hold up its worker's finish.
  const seen = yield* db.selectByIds<LiveRow>('jobs', [...replacements.keys()], { columns: sql`id, claim, flags` });
  const running = new Set(idsOf(seen.filter((row) => row.claim !== 0 && !(row.flags & Flag.KeyUntilClaim))));
  const ids = [...replacements.keys()].filter((id) => !running.has(id));
  const rows = yield* db.selectByIds<LiveRow>('jobs', ids, { columns: LIVE_COLUMNS, lock: 'wait' });
  const updates = rows
    .filter((row) => row.claim === 0)
    .map((row) => {
      const job = replacements.get(row.id)!;
      const flags = (row.flags & ~(Flag.Heavy | Flag.Retrying | Flag.Snoozed)) | heavyFlag(job.payload);
      const old = readOptions(row);
      // The context goes with the payload. The parents stay, since the job's edges do.
      const options = JSON.stringify({
        ...old,
        context: undefined,
        trace: undefined,
        ...job.options,
        dependsOn: old.dependsOn,
      });
      // Limit keys may come from the payload, so a worker places the job again.
      const placed = { ...place({ ...row, flags }, 'pending'), run_at: runAt(job.delay, now) };
      const at = position({ ...placed, blockers: row.blockers }, now);
      db.wake.addJob(at.line, row.id);
      return { id: row.id, flags, options, payload: job.payload, ...placed, ...at };
    });
  yield* db.updateRows('jobs', updates);
}
