import { FINISHED_STATUSES, type FinishedStatus } from '../job/job.js';
import type { JobOptions } from '../job/job-options.js';
import type { Priority } from '../job/priority.js';
import { columns, sql } from './sql.js';

/** The bits of a job's `flags` column. */
export const Flag = {
  /** Its dispatcher lacked the handler and was given no queue, so the handler's config still decides. */
  OpenQueue: 1,
  OpenPriority: 2,
  /** Its payload is too big to claim ahead. */
  Heavy: 4,
  /** Its latest attempt failed. */
  Retrying: 8,
  Snoozed: 16,
  /** Its latest attempt lost its worker. */
  Lost: 32,
  /** Its unique key is freed by its claim, not by its end. */
  KeyUntilClaim: 64,
  Unique: 128,
  Limited: 256,
  InBatch: 512,
  HasChildren: 1024,
  /** A hook that has not failed: left out of every listing, and not kept once it completes. */
  Hidden: 2048,
  CancelRequested: 4096,
  DeleteRequested: 8192,
  /** Its dispatcher lacked the handler's config, and no worker has placed it since. */
  Unconfigured: 16384,
} as const;

export const STOP_FLAGS = Flag.CancelRequested | Flag.DeleteRequested;
export const UNLISTED_FLAGS = Flag.Hidden | Flag.DeleteRequested;

export function statusCode(status: FinishedStatus): number {
  return FINISHED_STATUSES.indexOf(status);
}

/** A job as its claim gives it to the worker. */
export interface ClaimedRow {
  id: number;
  lane: number;
  flags: number;
  attempts: number;
  max_attempts: number;
  created_at: number;
  run_at: number;
  started_at: number;
  payload: string | null;
  options: string | null;
  limits: string | null;
  progress: string | null;
  errors: string | null;
  batch_id: number | null;
  unique_key: string | null;
}

export const CLAIMED_COLUMNS = sql`id, payload, unique_key, lane, flags, attempts, max_attempts, created_at, run_at, started_at, options, limits, progress, errors, batch_id`;

/** The columns of a new job that an insert may leave out when they are 0. */
export const ZERO_BY_DEFAULT = new Set(['priority', 'flags', 'attempts', 'gate', 'place', 'blockers']);

/** What a change of state needs to know about a job, live or finished. It holds no payload. */
export interface StateRow {
  id: number;
  queue: string;
  handler: string;
  priority: Priority;
  lane: number;
  flags: number;
  attempts: number;
  max_attempts: number | null;
  run_at: number;
  batch_id: number | null;
  unique_key: string | null;
  options: string | null;
  limits: string | null;
  errors: string | null;
}

export const STATE_COLUMNS = sql`id, queue, handler, priority, lane, flags, attempts, max_attempts, run_at, batch_id, unique_key, options, limits, errors`;

export interface LiveRow extends StateRow {
  gate: number;
  /** 0 unless a worker has it. */
  claim: number;
  blockers: number;
}

export const LIVE_COLUMNS = sql`${STATE_COLUMNS}, gate, claim, blockers`;

/** The columns that move with a job between the live table and the history. */
export const KEPT_COLUMNS = sql`${STATE_COLUMNS}, ${columns(['created_at', 'started_at', 'group_key', 'payload', 'progress'])}`;

/** The history's own columns, but for the result. */
export const ENDING_COLUMNS = sql`status, finished_at`;

/** Reads a JSON column. Bookkeeping goes on past a damaged one: the worker buries the job when it tries to run it. */
export function readJson<T extends object>(text: string | null, fallback: T): T {
  if (text === null) return fallback;
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value && Array.isArray(value) === Array.isArray(fallback)
      ? (value as T)
      : fallback;
  } catch {
    return fallback;
  }
}

export function readOptions(row: { options: string | null }): JobOptions {
  return readJson<JobOptions>(row.options, {});
}
