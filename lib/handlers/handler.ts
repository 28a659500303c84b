import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Backoff } from '../job/backoff.js';
import type { Duration } from '../job/duration.js';
import type { Batch, Job } from '../job/job.js';
import type { JobContext, Middleware } from '../job/job-context.js';
import type { Priority } from '../job/priority.js';

/** Any class whose instances are `T`. */
export type Class<T = object> = abstract new (...args: never[]) => T;

/** A group or rate key: fixed, or taken from each job's payload. */
export type KeySource<Payload = unknown> = string | { of(payload: Payload): string | number | bigint }['of'];

/** Defaults for a handler's jobs. What a dispatch sets wins over these, and these win over the module's. */
export interface HandlerConfig<Payload = unknown> {
  queue?: string;
  priority?: Priority;
  /** Counts the first run. */
  maxAttempts?: number;
  backoff?: Backoff;
  /** How long one attempt may run. `false` means no limit. */
  timeout?: Duration | false;
  /** At most `max` starts in any `window`, across all workers. A pair: `[max, window]`. */
  rateLimit?: readonly Duration[];
  /** Whose starts are counted together. By default, this handler's. */
  rateLimitKey?: KeySource<Payload>;
  /** The group that `concurrencyLimit` and a group's budget apply to. */
  concurrencyGroup?: KeySource<Payload>;
  /** How many jobs of the group, or else of this handler, may run at once across all workers. */
  concurrencyLimit?: number;
  /** What one running job takes from its queue's and its group's budget. 1 by default. */
  costUnits?: number;
  /** A Standard Schema (Zod, Valibot, ArkType…), checked at dispatch and before `handle`, which receives its output. */
  schema?: StandardSchemaV1;
}

/** A provider that runs the jobs of one name. */
export interface Handler<Payload = unknown> {
  /** What it returns is stored as the job's `result`. What it throws fails the attempt. */
  handle(payload: Payload, job: JobContext<Payload>): unknown;
  /** Read once, after every module has initialised. Wins over the decorator's config. */
  config?(): HandlerConfig<Payload>;
  /** Runs at least once each time that a job is buried, whatever buried it. */
  failed?(error: Error, payload: Payload, job: Job<Payload>): unknown;
  /** Wraps each attempt, inside the module's middleware. The first is outermost. */
  middleware?(payload: Payload): Middleware[];
}

/** A handler with no class, for `register()`. */
export type HandlerFunction<Payload = unknown> = (payload: Payload, job: JobContext<Payload>) => unknown;

/** A class that has a `handle` method. */
export type HandlerClass = Class<{ handle: (payload: never, job: never) => unknown }>;

/** A provider that is told when a job of a chain is buried. */
export interface ChainCallback {
  handle(job: Job, error: Error): unknown;
}

/** A provider that is told about a tracked batch. */
export interface BatchCallback<Payload = unknown> {
  handle(batch: Batch, payload: Payload): unknown;
}

/**
 * Augment this to type job names and their payloads.
 *
 * @example
 * declare module 'nestjs-queuety' {
 *   interface QueuetyJobs { send_email: SendEmail }
 * }
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface QueuetyJobs {}

/** The names in `QueuetyJobs`, or any string while that is empty. */
export type JobName = [keyof QueuetyJobs] extends [never] ? string : Extract<keyof QueuetyJobs, string>;

/** The payload type of a job name or handler class. */
export type PayloadOf<Target> = Target extends keyof QueuetyJobs
  ? QueuetyJobs[Target]
  : Target extends Class<{ handle: (payload: infer Payload, job: never) => unknown }>
    ? Payload
    : unknown;

/** The payload argument, which may be left out where its type allows `undefined`. */
export type PayloadArgument<Target> =
  undefined extends PayloadOf<Target> ? [payload?: PayloadOf<Target>] : [payload: PayloadOf<Target>];

/** A handler's name, or its handler or job class. */
export type HandlerRef = string | Class;
