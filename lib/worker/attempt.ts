import type { EntityManager } from 'typeorm';
import type { Target } from '../handlers/registration.js';
import { type AttemptControls, CONTROLS } from '../job/attempt-controls.js';
import { type Duration, parseDuration } from '../job/duration.js';
import type { JobContext } from '../job/job-context.js';
import type { JobOptions } from '../job/job-options.js';
import { isSameRule, type Rule } from '../job/limits.js';
import { decode } from '../job/payload.js';
import { readLimits } from '../store/lanes.js';
import type { ClaimedRow } from '../store/rows.js';
import type { Route } from './route.js';

export type StopKind = 'timeout' | 'cancel' | 'shutdown' | 'lost';

/** Thrown through a handler to put its job back with no attempt spent. */
export class PutBack extends Error {
  override readonly name = 'PutBack';

  constructor(readonly wait: { snoozeMs: number } | { rule: Rule }) {
    super('The job is being put back to wait. Let this error pass through the handler.');
  }
}

/** What an attempt's context asks of the worker. */
export interface AttemptHost {
  progress(attempt: Attempt, data: unknown): void;
  commit<T>(attempt: Attempt, work: (manager: EntityManager) => T | Promise<T>): Promise<T>;
  limitTime(attempt: Attempt, timeoutMs: number): () => void;
}

const NO_OPTIONS: JobOptions = {};

/** The state of one run of one job. Whatever a job does not use is never made. */
export class Attempt {
  readonly id: number;
  readonly context: JobContext;
  options = NO_OPTIONS;
  payload: unknown;
  target?: Target;
  /** Its place among the worker's running attempts, or -1 once it has ended. */
  slot = -1;
  startedAt = 0;
  /** From when it was due until it started. */
  waitMs = 0;
  timeoutMs = Infinity;
  deadline = Infinity;
  /** Why its signal has fired. */
  stop?: { kind: StopKind; error: Error };
  /** Encoded. `undefined` until `progress()` is called. */
  progress?: string | null;
  commit?: 'open' | 'completing' | 'done';
  /** The listeners of `started` have been told. */
  isAnnounced?: boolean;
  endSpan?: (error?: Error) => void;
  private controller?: AbortController;

  constructor(
    readonly row: ClaimedRow,
    readonly route: Route,
    readonly claim: number,
    host: AttemptHost,
  ) {
    this.id = row.id;
    this.context = new AttemptContext(this, host);
  }

  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  get rules(): Rule[] {
    return this.row.limits === null ? [] : readLimits(this.row.limits).rules;
  }

  abort(kind: StopKind, error: Error): void {
    this.stop = { kind, error };
    (this.controller ??= new AbortController()).abort(error);
  }

  /** How logs name it. */
  toString(): string {
    return `Job ${this.id} (${this.route.handler})`;
  }
}

/** The view of an attempt that handlers get. Its methods are bound, so they can be destructured. */
class AttemptContext implements JobContext {
  readonly id: number;
  readonly handler: string;
  readonly queue: string;
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly #attempt: Attempt;
  readonly #host: AttemptHost;

  constructor(attempt: Attempt, host: AttemptHost) {
    const { row, route } = attempt;
    this.id = row.id;
    this.handler = route.handler;
    this.queue = route.queue;
    this.attempt = row.attempts;
    this.maxAttempts = row.max_attempts;
    this.#attempt = attempt;
    this.#host = host;
  }

  get payload(): unknown {
    return this.#attempt.payload;
  }

  get createdAt(): Date {
    return new Date(this.#attempt.row.created_at);
  }

  get scheduledFor(): Date | null {
    const { scheduledFor } = this.#attempt.options;
    return scheduledFor === undefined ? null : new Date(scheduledFor);
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  get lastProgress(): unknown {
    return decode(this.#attempt.row.progress);
  }

  get progress(): JobContext['progress'] {
    return (data) => this.#host.progress(this.#attempt, data);
  }

  get snooze(): JobContext['snooze'] {
    return snooze;
  }

  get commit(): JobContext['commit'] {
    return (work) => this.#host.commit(this.#attempt, work);
  }

  get [CONTROLS](): AttemptControls {
    return {
      requireRule: (rule) => {
        if (!this.#attempt.rules.some((admitted) => isSameRule(admitted, rule))) throw new PutBack({ rule });
      },
      limitTime: (timeoutMs) => this.#host.limitTime(this.#attempt, timeoutMs),
    };
  }
}

function snooze(duration: Duration): never {
  throw new PutBack({ snoozeMs: parseDuration(duration, 'The duration of snooze()') });
}
