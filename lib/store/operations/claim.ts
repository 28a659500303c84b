import { randomInt } from 'node:crypto';
import { keyOf } from '../lanes.js';
import type { Operation } from '../operation.js';
import type { ClaimedRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { join, list, type Row, type Sql, sql, variable } from '../sql.js';
import { WorkerState } from './workers.js';

/** The longest that a claimed job waits in a worker before it starts or is handed back. */
export const HOLD_MS = 250;

export interface Claimant {
  workerId: number;
  /** From `newToken`. Every later write about the jobs checks it. */
  claim: number;
}

export interface PlainClaim extends Claimant {
  lanes: readonly number[];
  /** Those that the lanes belong to. */
  queues: readonly string[];
  fromId: number;
  /** Bounds the rows that a claim across lanes has to sort. */
  toId?: number;
  limit: number;
  /** For each lane of jobs that left it to the worker, their `maxAttempts`. Whoever recovers them may lack the handler. */
  maxAttempts: ReadonlyMap<number, number>;
}

/** A number that no other worker or claim will have. */
export function newToken(): number {
  return randomInt(1, 2 ** 26) * 2 ** 26 + randomInt(2 ** 26);
}

export function claimValues(db: Scope, { workerId, claim }: Claimant): Row {
  return {
    worker: variable(workerId),
    claim: variable(claim),
    attempts: sql`attempts + 1`,
    started_at: db.dialect.now,
  };
}

/** The job is unclaimed, none of the queues is paused, and the worker has not been given up for lost. */
export function mayClaim(db: Scope, { workerId }: Claimant, queues: readonly string[]): Sql {
  return sql`claim = 0
    AND NOT EXISTS (SELECT 1 FROM ${db.tables.pauses} p WHERE p.id IN ${list(queues.map((queue) => variable(keyOf(queue))))})
    AND EXISTS (SELECT 1 FROM ${db.tables.workers} w WHERE w.id = ${variable(workerId)} AND w.state = ${WorkerState.Live})`;
}

/** Claims the oldest jobs of some lanes. Changes no indexed column, so the jobs stay where they are. */
export function* claimPlain(db: Scope, request: PlainClaim): Operation<ClaimedRow[]> {
  const { lanes, fromId, toId, limit, maxAttempts } = request;
  const set = claimValues(db, request);
  if (maxAttempts.size > 0) {
    const cases = join(
      [...maxAttempts].map(([lane, max]) => sql`WHEN ${variable(lane)} THEN ${variable(max)}`),
      ' ',
    );
    set.max_attempts = sql`COALESCE(max_attempts, CASE lane ${cases} END)`;
  }
  const isOneLane = lanes.length === 1;
  const keepsPlan = isOneLane && toId === undefined;
  const inLanes = keepsPlan
    ? db.dialect.inLane(variable(lanes[0]!), variable(fromId))
    : sql`line IN ${list(lanes)} AND place = 0 AND id BETWEEN ${fromId} AND ${toId ?? Number.MAX_SAFE_INTEGER}`;
  const where = sql`${inLanes} AND ${mayClaim(db, request, request.queues)}`;
  // `+ 0` keeps a planner from walking the primary key for its order.
  const orderBy = isOneLane ? sql`line, place, id` : sql`id + 0`;
  return (yield* db.dialect.claim({ index: 'line', where, orderBy, limit, set, keepsPlan })).sort(byId);
}

export function byId(a: { id: number }, b: { id: number }): number {
  return a.id - b.id;
}
