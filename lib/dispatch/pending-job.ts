import type { StaticBackoff } from '../job/backoff.js';
import type { Duration } from '../job/duration.js';
import type { Priority } from '../job/priority.js';
import { SelfSendingDraft } from './draft.js';
import { type JobRequest, type Told, TOLD_PARSERS, type UniqueOptions } from './job-request.js';
import type { Origin, Outbox } from './outbox.js';

/**
 * A promise of a job's id, with methods that set its options. It is sent, awaited or not, as soon as the calling code
 * yields, and an option that is set after that throws.
 */
export class PendingJob extends SelfSendingDraft<JobRequest, number> {
  /** The queue. `'default'` unless the handler names one. */
  onQueue(name: string): this {
    return this.tell('queue', name);
  }

  /** Higher priorities run first within a queue. `Priority.Low` by default. */
  withPriority(priority: Priority): this {
    return this.tell('priority', priority);
  }

  /** Stores the job now, and runs it no earlier than this. */
  delay(until: Duration | Date): this {
    return this.tell('delay', until);
  }

  /** How many times the job may run, the first included. */
  maxAttempts(count: number): this {
    return this.tell('maxAttempts', count);
  }

  /** How long to wait after a failed attempt. */
  backoff(backoff: StaticBackoff): this {
    return this.tell('backoff', backoff);
  }

  /** How long one attempt may run. `false` means no limit. */
  timeout(duration: Duration | false): this {
    return this.tell('timeout', duration);
  }

  /** While a job with this handler and an equal payload is pending or processing, gives its id and stores nothing. */
  unique(options: UniqueOptions = {}): this {
    return this.tell('unique', options);
  }

  /** Waits until these jobs have completed. The job is cancelled if one of them is cancelled or deleted. */
  after(ids: number | readonly number[]): this {
    return this.change(
      ({ told }) => (told.after = [...new Set([...(told.after ?? []), ...TOLD_PARSERS.after(ids, 'after()')])]),
    );
  }

  /** At most `max` starts in any `window` across all workers, counted for `key` or else for the handler. */
  rateLimit(max: number, window: Duration, key?: string | number): this {
    this.tell('rateLimit', [max, window]);
    return key === undefined ? this : this.tell('rateLimitKey', key);
  }

  /** Puts the job in a group, of which at most `limit` jobs run at once across all workers. */
  concurrencyGroup(name: string | number, limit?: number): this {
    this.tell('concurrencyGroup', name);
    return limit === undefined ? this : this.tell('concurrencyLimit', limit);
  }

  /** What the running job takes from its queue's and its group's budget. */
  costUnits(units: number): this {
    return this.tell('costUnits', units);
  }

  /** The same promise of the id. */
  id(): Promise<number> {
    return this.outcome();
  }

  /** @internal */
  protected deliver(request: JobRequest, outbox: Outbox, origin: Origin): Promise<number> {
    return outbox.sendOne(request, origin);
  }

  private tell(key: keyof Told, value: unknown): this {
    return this.change(
      ({ told, handler }) =>
        ((told as Record<string, unknown>)[key] = TOLD_PARSERS[key](value, `${key} in the dispatch of '${handler}'`)),
    );
  }
}

/** A promise of the ids of a `batch()`, in the order of its items. It is sent as a `PendingJob` is. */
export class PendingJobs extends SelfSendingDraft<JobRequest[], number[]> {
  /** @internal */
  protected deliver(requests: JobRequest[], outbox: Outbox, origin: Origin): Promise<number[]> {
    return outbox.sendMany(requests, origin);
  }
}
