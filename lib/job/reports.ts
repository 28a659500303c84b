import type { JobStatus } from './job.js';

/** The number of stored jobs in each status. */
export type JobCounts = Record<JobStatus, number>;

/** The result of `stats()`. */
export interface Stats extends JobCounts {
  /** Handlers that have pending jobs while no live worker has them. */
  unhandled: string[];
}

/** One queue's counts. */
export interface QueueInfo extends JobCounts {
  name: string;
  paused: boolean;
}

/** A live worker, in any process. */
export interface WorkerInfo {
  id: number;
  host: string;
  pid: number;
  /** `null` when the worker serves every queue. */
  queues: string[] | null;
  handlers: string[];
  concurrency: number;
  startedAt: Date;
  lastSeenAt: Date;
}

/** Attempts that ended in some period. A p95 is read from buckets, and is at most 19% too high. */
export interface AttemptMetrics {
  completed: number;
  /** Failed attempts, whether or not the job was retried. */
  failed: number;
  /** The failed attempts that buried their job. */
  buried: number;
  /** `failed` as a share of all attempts, from 0 to 1. */
  errorRate: number;
  meanRunMs: number;
  p95RunMs: number;
  /** From the moment a job was due until its handler started. */
  meanWaitMs: number;
  p95WaitMs: number;
}

/** One entry of `metrics()`. */
export interface HandlerMetrics extends AttemptMetrics {
  handler: string;
}

/** The attempts of all handlers in the minute that starts at `at`. */
export interface MinuteMetrics extends AttemptMetrics {
  at: Date;
}

/** A limit that jobs hold a part of right now. */
export interface LimitInUse {
  kind: 'concurrency' | 'rate' | 'budget' | 'failures';
  /** What is limited, such as `group:imports` or `handler:send_email`. */
  key: string;
  used: number;
  /** `null` for a group whose jobs set no limit. */
  max: number | null;
  windowMs: number | null;
}

/** The result of `health()`. */
export interface Health {
  /** The database answers, and this process's worker, if it runs, can do its work. */
  healthy: boolean;
  database: 'up' | 'down';
  worker: 'running' | 'failing' | 'stopped';
  /** The cause, when `healthy` is false. */
  error: string | null;
}
