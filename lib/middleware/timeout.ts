import { controlsOf } from '../job/attempt-controls.js';
import { type Duration, parsePositiveDuration } from '../job/duration.js';
import { asGiven, parseObject } from '../job/input.js';
import type { JobContext, Middleware } from '../job/job-context.js';

/** Times the attempt out if what it wraps takes longer than `seconds`. It never extends the job's own timeout. */
export class Timeout implements Middleware {
  private readonly timeoutMs: number;

  constructor(options: { seconds: Duration }) {
    const { seconds } = parseObject(options ?? null, { seconds: asGiven }, 'Timeout');
    this.timeoutMs = parsePositiveDuration(seconds, 'seconds in Timeout');
  }

  async handle(job: JobContext, next: () => Promise<unknown>): Promise<unknown> {
    const restore = controlsOf(job).limitTime(this.timeoutMs);
    try {
      return await next();
    } finally {
      restore();
    }
  }
}
