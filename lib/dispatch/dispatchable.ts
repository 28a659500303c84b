import { ambient } from '../handlers/ambient.js';
import type { HandlerConfig } from '../handlers/handler.js';
import type { Duration } from '../job/duration.js';
import { QueuetyError } from '../job/errors.js';
import type { JobContext, Middleware } from '../job/job-context.js';
import { type JobItem, requestJob } from './job-request.js';
import type { PendingChain } from './pending-chain.js';
import type { PendingJob } from './pending-job.js';
import type { Producer, ResultOf } from './producer.js';

type JobClass<Args extends unknown[], Job = Dispatchable> = new (...args: Args) => Job;

function runningApp(type: { name: string }): Producer {
  const { apps, app, fake } = ambient;
  const found = app.getStore() ?? fake ?? (apps.size === 1 ? [...apps][0] : undefined);
  if (found) return found as Producer;
  const cause =
    apps.size === 0
      ? 'No Nest app with QueuetyModule is running'
      : `${apps.size} Nest apps with QueuetyModule are running`;
  throw new QueuetyError(
    `${cause}, so ${type.name} does not know where to go. Inject QueuetyService and call queuety.dispatch(new ${type.name}(…)).`,
  );
}

/** A job class may set these as fields or getters. They are configuration, and no part of the payload. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging -- optional members only
export interface Dispatchable extends Omit<HandlerConfig, 'backoff' | 'priority' | 'timeout'> {
  /** How many times the job may run. Wins even over `maxAttempts()` on the dispatch. */
  tries?: number;
  // A field's type is inferred as `string`, `number` or `boolean`, so these are checked at dispatch instead.
  backoff?: HandlerConfig['backoff'] | (string & {});
  priority?: number;
  timeout?: Duration | boolean;
  /** Runs at least once each time that the job is buried. */
  failed?(error: Error): unknown;
  /** Wraps each attempt, inside the module's middleware. */
  middleware?(): Middleware[];
}

/**
 * The base of a job class, whose own properties are its payload. Decorate the subclass with `@QueuetyJob()`.
 * A worker restores the properties without calling the constructor, and injects those that have `@Inject()`.
 */
// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging -- optional members only
export abstract class Dispatchable {
  /** What it returns is stored as the job's `result`. What it throws fails the attempt. */
  abstract handle(job: JobContext): unknown;

  /** Dispatches a new instance, made with these arguments, to the running app. */
  static dispatch<Args extends unknown[]>(this: JobClass<Args>, ...args: NoInfer<Args>): PendingJob {
    return runningApp(this).dispatch(new this(...args));
  }

  /** Dispatches only if the condition is truthy. */
  static dispatchIf<Args extends unknown[]>(
    this: JobClass<Args>,
    condition: unknown,
    ...args: NoInfer<Args>
  ): PendingJob | null {
    return condition ? runningApp(this).dispatch(new this(...args)) : null;
  }

  /** Dispatches only if the condition is falsy. */
  static dispatchUnless<Args extends unknown[]>(
    this: JobClass<Args>,
    condition: unknown,
    ...args: NoInfer<Args>
  ): PendingJob | null {
    return condition ? null : runningApp(this).dispatch(new this(...args));
  }

  /** Runs a new instance here and now, with no stored job and no middleware. */
  static dispatchSync<Args extends unknown[], Job extends Dispatchable>(
    this: JobClass<Args, Job>,
    ...args: NoInfer<Args>
  ): Promise<ResultOf<Job>> {
    return runningApp(this).dispatchSync(new this(...args));
  }

  /**
   * Builds a chain whose `dispatch(...args)` puts a new instance before `jobs`, unless there are no arguments and
   * `jobs` already starts with one.
   */
  static withChain<Args extends unknown[]>(this: JobClass<Args>, jobs: readonly JobItem[]): PendingChain<Args> {
    return runningApp(this)
      .chain(jobs)
      .ledBy<Args>((requests, args, outbox) =>
        args.length === 0 && requests[0]?.instance?.job instanceof this
          ? requests
          : [requestJob(new this(...args), undefined, outbox), ...requests],
      );
  }
}
