import { hash } from 'node:crypto';
import { memoize } from '../job/collections.js';
import { isSerial, type Limits } from '../job/limits.js';
import type { Priority } from '../job/priority.js';
import { Flag, readJson, type StateRow } from './rows.js';

// A lane holds the jobs that a worker either can or cannot take, all alike: one queue, handler, priority and kind.
// Its number is the route (48 bits of a hash of queue and handler), then 2 bits of priority, then 3 of kind.

export const LaneKind = {
  Plain: 0,
  /** Claimed only into a free slot: the job is heavy, or on its last attempt. */
  Solo: 1,
  /** Admitted one by one, in `claim-gated.ts`. Jobs with the same limits queue behind one gate. */
  Gated: 2,
  /** Dispatched without its handler's config. Plain, unless that config says otherwise. */
  Bare: 3,
  /** A worker that has the handler must place the job before it can run. */
  Unresolved: 4,
} as const;
export type LaneKind = (typeof LaneKind)[keyof typeof LaneKind];

/** The `line` of jobs that are not due yet. Their `place` is their `run_at`. */
export const DELAYED_LINE = -1;

/** 52 bits that stand for a name or key in an index. */
export const keyOf = memoize((text: string) => parseInt(hash('sha256', text).slice(0, 13), 16));

const routesOfQueue = memoize(
  (queue: string) => memoize((handler: string) => Math.floor(keyOf(`${queue}\n${handler}`) / 16)),
  1_000,
);

export function routeOf(queue: string, handler: string): number {
  return routesOfQueue(queue)(handler);
}

export function priorityOf(lane: number): Priority {
  return Math.floor((lane % 32) / 8) as Priority;
}

export function kindOf(lane: number): LaneKind {
  return (lane % 8) as LaneKind;
}

export const readLimits = memoize((text: string): Limits => {
  const limits = readJson<Partial<Limits>>(text, {});
  return { ...limits, rules: Array.isArray(limits.rules) ? limits.rules.filter(Boolean) : [] };
});

/** What stands in an index for the concurrency group of a job with these stored limits. */
export function groupKeyOf(limits: string | null): number | null {
  const group = limits === null ? undefined : readLimits(limits).group;
  return typeof group === 'string' ? keyOf(group) : null;
}

export type Placeable = Pick<
  StateRow,
  'queue' | 'handler' | 'priority' | 'flags' | 'attempts' | 'max_attempts' | 'limits'
>;
type Attempted = Pick<Placeable, 'flags' | 'attempts' | 'max_attempts'>;

export interface Placement {
  lane: number;
  gate: number;
}

function hasOneAttemptLeft(job: Attempted): boolean {
  return job.max_attempts !== null && job.attempts + 1 >= job.max_attempts;
}

export function isSolo(job: Attempted): boolean {
  return (job.flags & Flag.Heavy) !== 0 || hasOneAttemptLeft(job);
}

/** It may be what killed its last worker. Suspects run one at a time, so that it buries no other. */
export function isSuspect(job: Attempted): boolean {
  return (job.flags & Flag.Lost) !== 0 && hasOneAttemptLeft(job);
}

/** `config` says how much of the handler's config the job has had. */
export function place(job: Placeable, config: 'applied' | 'unknown' | 'pending' = 'applied'): Placement {
  const gated = job.limits !== null || isSuspect(job);
  let kind: LaneKind = gated ? LaneKind.Gated : isSolo(job) ? LaneKind.Solo : LaneKind.Plain;
  if (config !== 'applied')
    kind = config === 'unknown' && kind === LaneKind.Plain ? LaneKind.Bare : LaneKind.Unresolved;
  const lane = routeOf(job.queue, job.handler) * 32 + job.priority * 8 + kind;
  return { lane, gate: kind === LaneKind.Gated ? gateOf(job) : 0 };
}

/** Places a stored job that goes back to waiting. One that has never run keeps waiting for its handler's config. */
export function placeAgain(job: StateRow): Placement {
  return job.attempts === 0 && kindOf(job.lane) >= LaneKind.Bare ? { lane: job.lane, gate: 0 } : place(job);
}

function gateOf(job: Placeable): number {
  // All jobs under one limit of 1 share a gate, whatever else they are under, so that they start in order.
  const serial = job.limits && readLimits(job.limits).rules.find(isSerial);
  return keyOf(serial ? serial.key : `${job.limits} ${isSolo(job)} ${isSuspect(job)}`);
}

/** The indexed columns of a pending job: in its lane when due, among the delayed when not, nowhere while it has parents. */
export function position(
  job: Placement & { run_at: number; blockers: number },
  now: number,
): { line: number | null; place: number } {
  if (job.blockers > 0) return { line: null, place: 0 };
  return job.run_at > now ? { line: DELAYED_LINE, place: job.run_at } : { line: job.lane, place: job.gate };
}
