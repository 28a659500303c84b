import type { EntityManager } from 'typeorm';
import type { Duration } from './duration.js';

/** The running attempt, as its handler and middleware see it. */
export interface JobContext<Payload = unknown> {
  readonly id: number;
  readonly handler: string;
  readonly queue: string;
  readonly payload: Payload;
  /** Counts from 1. */
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly createdAt: Date;
  /** The time of the tick, for a job that a schedule made. */
  readonly scheduledFor: Date | null;
  /** Fires on timeout, cancel, delete, shutdown and a lost lease. Pass it to whatever the handler waits for. */
  readonly signal: AbortSignal;
  /** The last value that an earlier attempt gave to `progress()`, to resume from. */
  readonly lastProgress: unknown;
  /** Stores a value for `find()` and for the next attempt. Cheap to call in a loop. */
  readonly progress: (data: unknown) => void;
  /** Throws, to run the job again after `duration` with no attempt spent. */
  readonly snooze: (duration: Duration) => never;
  /**
   * Runs `work` and completes the job in one transaction, which is rolled back if the attempt has been lost or
   * aborted. Writes through `manager`, and dispatches inside `work`, happen exactly once.
   */
  readonly commit: <T>(work: (manager: EntityManager) => T | Promise<T>) => Promise<T>;
}

/** Wraps the attempts of a job. Call `next()` to go on to the next middleware, and at last the handler. */
export interface Middleware {
  handle(job: JobContext, next: () => Promise<unknown>): Promise<unknown>;
}

/** Implement this on a handler that holds a lease elsewhere, such as on an SQS message, to renew it while jobs run. */
export interface KeepsJobsAlive {
  /**
   * Called every `keepalive` interval with the running jobs, and never while an earlier call is under way.
   * `lease` is the worker's lease in seconds. `signal` fires when the call has taken too long.
   */
  keepAlive(jobs: readonly JobContext[], lease: number, signal: AbortSignal): Promise<void>;
}

/** Carries a value, such as a tenant, from a dispatch to each attempt, hook and callback. */
export interface ContextCarrier<T = unknown> {
  /** Called at the dispatch. The value is stored like a payload. */
  capture(): T;
  /** Calls `fn` with the value restored, and returns what it returns. Skipped when `capture` gave `undefined`. */
  run(value: T, fn: () => unknown): unknown;
  /** The part of the value that `unique()` compares. The whole value by default. */
  scope?(value: T): unknown;
}
