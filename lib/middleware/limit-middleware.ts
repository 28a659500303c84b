import { controlsOf } from '../job/attempt-controls.js';
import { type Duration, parsePositiveDuration } from '../job/duration.js';
import { asGiven, parseCount, parseKey, parseObject } from '../job/input.js';
import type { JobContext, Middleware } from '../job/job-context.js';
import { rateKey, type Rule } from '../job/limits.js';

/** The options of `RateLimited` and `ThrottlesExceptions`. */
export interface WindowOptions {
  max: number;
  window: Duration;
  /** Whose jobs are counted together. By default, the handler's. */
  key?: string | number;
}

/** Holds a job back until the claim has admitted it under a rule, so it is as exact as a limit that the job came with. */
export abstract class LimitMiddleware implements Middleware {
  readonly #ruleFor: (job: JobContext) => Rule;

  /** @internal */
  constructor(ruleFor: (job: JobContext) => Rule) {
    this.#ruleFor = ruleFor;
  }

  async handle(job: JobContext, next: () => Promise<unknown>): Promise<unknown> {
    controlsOf(job).requireRule(this.#ruleFor(job));
    return await next();
  }
}

function windowRule(kind: Rule['kind'], options: WindowOptions, label: string): (job: JobContext) => Rule {
  const { key } = parseObject(options ?? null, { max: asGiven, window: asGiven, key: parseKey }, label);
  const max = parseCount(options.max, `max in ${label}`);
  const windowMs = parsePositiveDuration(options.window, `window in ${label}`);
  return (job) => ({ kind, key: rateKey(key, job.handler), max, windowMs });
}

/** At most `max` starts in any `window`, across all workers. A job that has to wait spends no attempt. */
export class RateLimited extends LimitMiddleware {
  constructor(options: WindowOptions) {
    super(windowRule('rate', options, 'RateLimited'));
  }
}

/** Once `max` attempts have failed within `window`, no more start until the oldest failure has left it. */
export class ThrottlesExceptions extends LimitMiddleware {
  constructor(options: WindowOptions) {
    super(windowRule('failures', options, 'ThrottlesExceptions'));
  }
}

/** One job at a time for each `key`, across all workers and handlers. A job that has to wait spends no attempt. */
export class WithoutOverlapping extends LimitMiddleware {
  constructor(options: { key: string | number }) {
    const { key } = parseObject(options ?? null, { key: asGiven }, 'WithoutOverlapping');
    const rule: Rule = { kind: 'concurrency', key: `overlap:${parseKey(key, 'key in WithoutOverlapping')}`, max: 1 };
    super(() => rule);
  }
}
