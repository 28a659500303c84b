import type { FinishedStatus } from '../job/job.js';
import { routeOf } from './lanes.js';
import { readJson, statusCode } from './rows.js';
import { sql } from './sql.js';

// Index entries would be the larger part of the cost of finishing a job, so the history has none beside its key.
// Jobs that end together, and that no filter can tell apart, share one indexed row instead: their bundle.

/** A bundle's ids lie this close together, which bounds the search for the bundle of a job. */
export const MAX_SPAN = 20_000;

/** Times stay below this until the year 10889. */
const AGE_SPAN = 2 ** 48;

/** The jobs of a bundle. */
export interface Members {
  /** The highest of their ids. */
  id: number;
  first_id: number;
  /** From each id to the next, as JSON. `null` if every step is 1. */
  steps: string | null;
}

export interface BundleRow extends Members {
  /** Stands for the queue, handler and status, for listing. */
  shelf: number;
  /** Stands for the status and the time that the jobs ended, for pruning. */
  age: number;
  batch_id: number | null;
  group_key: number | null;
  status: number;
  queue: string;
  handler: string;
}

export const BUNDLE_COLUMNS = sql`id, first_id, steps, shelf, age, batch_id, group_key, status, queue, handler`;

export function shelfOf(queue: string, handler: string, status: FinishedStatus): number {
  return routeOf(queue, handler) * 4 + statusCode(status);
}

/** The lowest `age` of a status. Adding a time gives the `age` of jobs that ended then. */
export function firstAge(status: FinishedStatus): number {
  return statusCode(status) * AGE_SPAN;
}

/** Sorts ids, and splits them wherever they would lie too far apart for one bundle. */
export function spansOf(ids: number[]): number[][] {
  const spans: number[][] = [];
  let span: number[] = [];
  for (const id of ids.sort((a, b) => a - b)) {
    if (span.length > 0 && id - span[0]! < MAX_SPAN) span.push(id);
    else spans.push((span = [id]));
  }
  return spans;
}

/** Takes ids in ascending order. */
export function packIds(ids: readonly number[]): Members {
  const [first_id, id] = [ids[0]!, ids.at(-1)!];
  const hasGaps = id - first_id >= ids.length;
  return { id, first_id, steps: hasGaps ? JSON.stringify(ids.slice(1).map((next, i) => next - ids[i]!)) : null };
}

/** In ascending order. */
export function unpackIds({ id, first_id, steps }: Members): number[] {
  const ids = [first_id];
  if (steps === null) for (let next = first_id + 1; next <= id; next++) ids.push(next);
  else for (const step of readJson<number[]>(steps, [])) ids.push(ids.at(-1)! + step);
  return ids;
}
