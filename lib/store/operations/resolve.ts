import { idsOf } from '../../job/collections.js';
import type { ErrorRecord } from '../../job/error-record.js';
import type { JobOptions } from '../../job/job-options.js';
import type { Limits } from '../../job/limits.js';
import type { Priority } from '../../job/priority.js';
import { place } from '../lanes.js';
import { BEGIN, type Operation, select } from '../operation.js';
import { Flag, readOptions, type StateRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { type Row, sql } from '../sql.js';
import { endJobs } from './end.js';
import { withError } from './finish.js';
import { limitColumns } from './insert.js';
import { lockJobs } from './lock-jobs.js';

/** A stored job that has not had its handler's config. What it leaves open is `undefined`. */
export interface OpenJob {
  queue?: string;
  priority?: Priority;
  maxAttempts?: number;
  isUnconfigured?: boolean;
  options: JobOptions;
  payload: string | null;
}

export interface Resolution {
  queue: string;
  priority: Priority;
  maxAttempts: number;
  limits: Limits | null;
  /** Replaces what is stored. */
  completed?: Pick<OpenJob, 'options' | 'payload'>;
}

export interface Resolver {
  needsPayload: boolean;
  hasFailedHook: boolean;
  resolve(job: OpenJob): Resolution | { error: ErrorRecord };
}

type OpenRow = Pick<StateRow, 'id' | 'priority' | 'flags' | 'attempts' | 'max_attempts' | 'options'>;

export const RESOLVE_PAGE = 5_000;
const HEAVY_PER_PAGE = 8;

/** Places a page of a lane's jobs where their handler's config puts them. Gives how many were dealt with. */
export function* resolveJobs(
  db: Scope,
  from: { lane: number; queue: string; handler: string },
  resolver: Resolver,
): Operation<number> {
  yield BEGIN;
  let rows = yield* select<OpenRow>(sql`
    SELECT id, priority, flags, attempts, max_attempts, options FROM ${db.dialect.via('jobs', 'line')}
    WHERE ${db.dialect.seek(sql`line`, from.lane)} AND claim = 0 ORDER BY line, place, id LIMIT ${RESOLVE_PAGE} ${db.dialect.skipLocked}`);
  const payloads = new Map<number, string | null>();
  if (resolver.needsPayload) {
    let heavy = 0;
    rows = rows.filter((row) => (heavy += row.flags & Flag.Heavy ? 1 : 0) <= HEAVY_PER_PAGE);
    const found = yield* db.selectByIds<{ id: number; payload: string | null }>('jobs', idsOf(rows), {
      columns: sql`id, payload`,
    });
    for (const { id, payload } of found) payloads.set(id, payload);
  }

  const updates: Row[] = [];
  const completions: Row[] = [];
  const errors = new Map<number, ErrorRecord>();
  let last: { row: OpenRow; update: Row } | undefined;
  for (const row of rows) {
    if (last && !resolver.needsPayload && isAlike(row, last.row)) {
      updates.push({ ...last.update, id: row.id });
      continue;
    }
    const resolved = resolver.resolve({
      queue: row.flags & Flag.OpenQueue ? undefined : from.queue,
      priority: row.flags & Flag.OpenPriority ? undefined : row.priority,
      maxAttempts: row.max_attempts ?? undefined,
      isUnconfigured: (row.flags & Flag.Unconfigured) !== 0,
      options: readOptions(row),
      payload: payloads.get(row.id) ?? null,
    });
    if ('error' in resolved) {
      errors.set(row.id, resolved.error);
      continue;
    }
    const { queue, priority, maxAttempts: max_attempts, completed } = resolved;
    const { limits, group_key } = limitColumns(resolved.limits);
    const flags =
      (row.flags & ~(Flag.OpenQueue | Flag.OpenPriority | Flag.Unconfigured | Flag.Limited)) |
      (limits ? Flag.Limited : 0);
    const { lane, gate } = place({
      queue,
      handler: from.handler,
      priority,
      flags,
      attempts: row.attempts,
      max_attempts,
      limits,
    });
    if (completed)
      completions.push({ id: row.id, options: JSON.stringify(completed.options), payload: completed.payload });
    updates.push({
      id: row.id,
      queue,
      priority,
      max_attempts,
      flags,
      limits,
      group_key,
      lane,
      gate,
      line: lane,
      place: gate,
    });
    last = { row, update: updates.at(-1)! };
    db.wake.addJob(lane, row.id);
  }
  yield* db.updateRows('jobs', completions);
  yield* db.updateRows('jobs', updates);
  return updates.length + (yield* bury(db, errors, resolver.hasFailedHook));
}

function isAlike(a: OpenRow, b: OpenRow): boolean {
  return (
    a.flags === b.flags && a.attempts === b.attempts && a.max_attempts === b.max_attempts && a.options === b.options
  );
}

function* bury(db: Scope, errors: Map<number, ErrorRecord>, hasFailedHook: boolean): Operation<number> {
  if (errors.size === 0) return 0;
  const now = yield* db.now();
  const { rows } = yield* lockJobs(db, [...errors.keys()]);
  for (const row of rows) row.flags &= ~Flag.Hidden;
  yield* db.updateRows(
    'jobs',
    rows.map((row) => ({ id: row.id, flags: row.flags, errors: withError(row, errors.get(row.id)!, now) })),
  );
  yield* endJobs(
    db,
    rows.map((row) => ({ row, status: 'buried', hasFailedHook })),
  );
  return rows.length;
}
