import { oneOf } from './input.js';
import type { Priority } from './priority.js';

/** The statuses of a job. A failed attempt with attempts left goes back to `pending`. */
export const JobStatus = {
  Pending: 'pending',
  Processing: 'processing',
  Completed: 'completed',
  Buried: 'buried',
  Cancelled: 'cancelled',
} as const;
/** One of the values of the `JobStatus` constant. */
export type JobStatus = (typeof JobStatus)[keyof typeof JobStatus];

/** The statuses in which a job has ended. */
export type FinishedStatus = Exclude<JobStatus, 'pending' | 'processing'>;
export const FINISHED_STATUSES = ['completed', 'buried', 'cancelled'] as const;

export const parseStatus = oneOf(Object.values(JobStatus));

/** Why one attempt failed. */
export interface AttemptError {
  attempt: number;
  at: Date;
  name: string;
  message: string;
  stack: string | null;
}

/** A stored job, as it was when it was read. */
export interface Job<Payload = unknown> {
  id: number;
  handler: string;
  payload: Payload;
  queue: string;
  priority: Priority;
  status: JobStatus;
  /** What keeps a pending job from starting, other than a free worker. */
  waitingFor: 'delay' | 'retry' | 'dependency' | 'limit' | null;
  /** The attempts spent, the running one included. */
  attempts: number;
  maxAttempts: number;
  createdAt: Date;
  /** The earliest moment of the next attempt, or of the last one once the job has ended. */
  availableAt: Date;
  /** When the latest attempt was claimed. */
  startedAt: Date | null;
  finishedAt: Date | null;
  /** What the handler returned, or `null`. */
  result: unknown;
  /** The last value given to `job.progress()`, or `null`. */
  progress: unknown;
  /** The latest 25 failed attempts, oldest first. */
  errors: AttemptError[];
  /** The ids given to `after()`. */
  dependsOn: number[];
  batchId: number | null;
}

/** A tracked batch. `pending`, `completed`, `failed` and `cancelled` add up to `total`. */
export interface Batch {
  id: number;
  name: string | null;
  total: number;
  /** Members that have not ended, running ones included. */
  pending: number;
  completed: number;
  /** Buried members. */
  failed: number;
  cancelled: number;
  /** The share of members that have ended, from 0 to 100. */
  progress: number;
  createdAt: Date;
  finishedAt: Date | null;
}
