import type { Delay } from '../../job/duration.js';
import type { JobOptions } from '../../job/job-options.js';
import type { Limits } from '../../job/limits.js';
import type { Priority } from '../../job/priority.js';
import { groupKeyOf, place, position } from '../lanes.js';
import { BEGIN, type Operation } from '../operation.js';
import { Flag } from '../rows.js';
import type { Scope } from '../scope.js';
import type { Row } from '../sql.js';
import { addEdges } from './edges.js';

/** A job that is ready to be stored. */
export interface NewJob {
  queue: string;
  handler: string;
  priority: Priority;
  /** `null` leaves it to the worker. */
  maxAttempts: number | null;
  /** How much of the handler's config the job has had. See `place`. */
  config: 'applied' | 'unknown' | 'pending';
  /** Only those that the dispatcher decides: the open settings, and `Hidden`. */
  flags: number;
  payload: string | null;
  options: JobOptions | null;
  limits: Limits | null;
  delay?: Delay;
  unique?: { key: string; untilClaim: boolean; replace: boolean };
}

/** Payloads above this are not claimed ahead, which bounds a worker's buffer in bytes as well as in rows. */
const HEAVY_CHARS = 16_000;

export function heavyFlag(payload: string | null): number {
  return payload !== null && payload.length > HEAVY_CHARS ? Flag.Heavy : 0;
}

export function limitColumns(limits: Limits | null): { limits: string | null; group_key: number | null } {
  const text = limits && JSON.stringify(limits);
  return { limits: text, group_key: groupKeyOf(text) };
}

export function runAt(delay: Delay | undefined, now: number): number {
  if (!delay) return now;
  return 'forMs' in delay ? now + delay.forMs : Math.max(delay.untilMs, now);
}

/** Stores jobs, whatever their unique keys say. Gives their ids in order. */
export function* insertJobs(
  db: Scope,
  jobs: readonly NewJob[],
  link?: { batchId: number } | 'chain',
): Operation<number[]> {
  // Without delays the clock is read inside the insert, which is then the only statement.
  const now = jobs.some((job) => job.delay) ? yield* db.now() : undefined;
  const batchId = typeof link === 'object' ? link.batchId : null;
  const rows = jobs.map((job, index) => {
    const inChain = link === 'chain';
    const blockers = inChain && index > 0 ? 1 : (job.options?.dependsOn?.length ?? 0);
    const flags = (inChain && index < jobs.length - 1 ? Flag.HasChildren : 0) | (batchId === null ? 0 : Flag.InBatch);
    return rowOf(db, job, { now, batchId, blockers, flags });
  });
  const hasParents = jobs.some((job) => job.options?.dependsOn);
  if (hasParents) yield BEGIN;
  const firstOfLines = [...rows.keys()].filter((i) => i === 0 || rows[i]!.line !== rows[i - 1]!.line);
  db.expectedLines = firstOfLines.map((i) => rows[i]!.line as number | null);
  const ids = yield* db.insertSerial('jobs', rows);
  for (const i of firstOfLines) db.wake.addJob(rows[i]!.line as number | null, ids[i]!);
  if (hasParents)
    yield* addEdges(
      db,
      jobs.map((job, i) => ({ id: ids[i]!, parents: job.options?.dependsOn ?? [] })),
    );
  return ids;
}

function rowOf(
  db: Scope,
  job: NewJob,
  more: { now?: number; batchId: number | null; blockers: number; flags: number },
): Row {
  const { now, blockers } = more;
  const { limits, group_key } = limitColumns(job.limits);
  const keyFlags = job.unique ? Flag.Unique | (job.unique.untilClaim ? Flag.KeyUntilClaim : 0) : 0;
  const row = {
    queue: job.queue,
    handler: job.handler,
    priority: job.priority,
    flags: job.flags | more.flags | keyFlags | heavyFlag(job.payload) | (limits ? Flag.Limited : 0),
    attempts: 0,
    max_attempts: job.maxAttempts,
    created_at: now ?? db.dialect.now,
    run_at: now === undefined ? db.dialect.now : runAt(job.delay, now),
    lane: 0,
    gate: 0,
    line: null as number | null,
    place: 0,
    blockers,
    batch_id: more.batchId,
    unique_key: job.unique?.key ?? null,
    group_key,
    limits,
    options: job.options && JSON.stringify(job.options),
    payload: job.payload,
  };
  const { lane, gate } = place(row, job.config);
  const at = position({ lane, gate, blockers, run_at: now === undefined ? 0 : (row.run_at as number) }, now ?? 0);
  row.lane = lane;
  row.gate = gate;
  row.line = at.line;
  row.place = at.place;
  return row;
}

/** Stores jobs that each wait for the one before. Gives the first id. */
export function* insertChain(db: Scope, jobs: readonly NewJob[]): Operation<number> {
  yield BEGIN;
  const ids = yield* insertJobs(db, jobs, 'chain');
  const links = ids.slice(1).map((child, index) => ({ child, parent: ids[index]! }));
  // These edges need no check: no worker can see a parent before its child.
  yield* db.insertSerial('edges', links);
  const options = links.map(({ child, parent }, index) => ({
    id: child,
    options: JSON.stringify({ ...jobs[index + 1]!.options, dependsOn: [parent] }),
  }));
  yield* db.updateRows('jobs', options);
  return ids[0]!;
}
