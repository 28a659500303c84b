import { isHookName } from '../../job/job-options.js';
import type { WorkerInfo } from '../../job/reports.js';
import type { Dialect } from '../dialect.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { readJson, STOP_FLAGS } from '../rows.js';
import type { Scope } from '../scope.js';
import { list, type Sql, sql } from '../sql.js';

// A worker has one row, whose expiry is the lease of every job that it has claimed.

export const WorkerState = {
  Live: 0,
  /** Given up for lost. It can no longer renew or claim, and its jobs are being recovered. */
  Lost: 1,
  /** Recovered. The row stays for one more sweep, in case a claim of its was still on the way. */
  Swept: 2,
} as const;

export interface WorkerProfile extends Pick<WorkerInfo, 'host' | 'pid' | 'queues' | 'concurrency'> {
  /** Hooks included. */
  handlers: string[];
  /** The decorated schedules that it declares. */
  schedules: string[];
}

export interface WorkerRow {
  id: number;
  state: number;
  started_at: number;
  seen_at: number;
  /** 0 for a worker that has said itself that it is gone. */
  expires_at: number;
  profile: WorkerProfile;
}

const NO_PROFILE: WorkerProfile = { host: '', pid: 0, queues: null, concurrency: 0, handlers: [], schedules: [] };

export function* registerWorker(
  db: Scope,
  { id, leaseMs, profile }: { id: number; leaseMs: number; profile: WorkerProfile },
): Operation {
  const { now } = db.dialect;
  const times = { started_at: now, seen_at: now, expires_at: sql`${now} + ${leaseMs}` };
  const row = { id, profile: JSON.stringify(profile) };
  yield BEGIN;
  yield* db.ensureRows('workers', [{ ...row, state: WorkerState.Live, ...times }]);
  yield* db.updateRows('workers', [row]);
}

/** Without `leaseMs`, only notes that the worker was seen. */
export function renewal({ tables, now }: Dialect, { id, leaseMs }: { id: number; leaseMs?: number }): Sql {
  const expiry = leaseMs === undefined ? sql`` : sql`, expires_at = ${now} + ${leaseMs}`;
  return sql`UPDATE ${tables.workers} SET seen_at = ${now}${expiry} WHERE id = ${id} AND state = ${WorkerState.Live}`;
}

/** False if the worker has been given up for lost. */
export function* renewWorker(db: Scope, lease: { id: number; leaseMs?: number }): Operation<boolean> {
  return (yield* execute(renewal(db.dialect, lease))) > 0;
}

/** A worker that may still own jobs leaves its row, expired, so that others recover them at once. */
export function* retireWorker(db: Scope, { id, mayOwnJobs }: { id: number; mayOwnJobs: boolean }): Operation {
  if (mayOwnJobs) yield* db.updateByIds('workers', [id], { expires_at: 0 });
  else yield* execute(db.dialect.deleteFrom('workers', sql`id = ${id} AND state = ${WorkerState.Live}`));
}

export function* readWorkers(db: Scope, which: 'live' | 'expired'): Operation<WorkerRow[]> {
  const { now } = db.dialect;
  const where = which === 'live' ? sql`state = ${WorkerState.Live} AND expires_at >= ${now}` : sql`expires_at < ${now}`;
  const rows = yield* select<Omit<WorkerRow, 'profile'> & { profile: string }>(
    sql`SELECT id, state, started_at, seen_at, expires_at, profile FROM ${db.tables.workers} WHERE ${where} ORDER BY started_at, id`,
  );
  return rows.map((row) => ({
    ...row,
    profile: { ...NO_PROFILE, ...readJson<Partial<WorkerProfile>>(row.profile, {}) },
  }));
}

export function* listWorkers(db: Scope): Operation<WorkerInfo[]> {
  return (yield* readWorkers(db, 'live')).map(
    ({ id, started_at, seen_at, profile: { host, pid, queues, concurrency, handlers } }) => ({
      id,
      host,
      pid,
      queues,
      handlers: handlers.filter((name) => !isHookName(name)),
      concurrency,
      startedAt: new Date(started_at),
      lastSeenAt: new Date(seen_at),
    }),
  );
}

export interface Claimed {
  id: number;
  claim: number;
}

/** For each of these claims that is in trouble, whether it was lost or asked to stop. */
export function* checkClaims(db: Scope, claims: readonly Claimed[]): Operation<Map<Claimed, 'lost' | 'stop'>> {
  const rows = yield* db.selectByIds<Claimed & { flags: number }>(
    'jobs',
    claims.map(({ id }) => id),
    { columns: sql`id, claim, flags` },
  );
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const trouble = new Map<Claimed, 'lost' | 'stop'>();
  for (const claimed of claims) {
    const row = rowsById.get(claimed.id);
    if (row?.claim !== claimed.claim) trouble.set(claimed, 'lost');
    else if (row.flags & STOP_FLAGS) trouble.set(claimed, 'stop');
  }
  return trouble;
}

/** The jobs that these claims took. Scans the live table, so it is only for a claim whose reply was lost. */
export function findClaims(db: Scope, tokens: readonly number[]): Operation<Claimed[]> {
  return select<Claimed>(sql`SELECT id, claim FROM ${db.tables.jobs} WHERE claim IN ${list(tokens)}`);
}

/** Gives the updates that could not be made now, because their job is locked or no longer theirs. */
export function* saveProgress<T extends Claimed & { progress?: string | null }>(
  db: Scope,
  updates: readonly T[],
): Operation<T[]> {
  const rows = yield* db.selectByIds<Claimed>(
    'jobs',
    updates.map(({ id }) => id),
    { columns: sql`id, claim`, lock: 'skip' },
  );
  const claims = new Map(rows.map(({ id, claim }) => [id, claim]));
  const isOwned = ({ id, claim }: T) => claims.get(id) === claim;
  yield* db.updateRows(
    'jobs',
    updates.filter(isOwned).map(({ id, progress = null }) => ({ id, progress })),
  );
  return updates.filter((update) => !isOwned(update));
}
