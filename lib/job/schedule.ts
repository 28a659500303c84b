import type { Duration } from './duration.js';

/** When a schedule fires. Give `cron` or `every`. */
export interface ScheduleOptions {
  /** Five fields, or six with seconds first. */
  cron?: string;
  /** A fixed interval, counted from when the schedule was made or last changed. */
  every?: Duration;
  /** The IANA time zone that `cron` is read in. UTC by default. */
  timezone?: string;
  payload?: unknown;
  /**
   * What a tick does while an earlier tick's job has not ended: `'skip'` it (the default), `'allow'` both to run, or
   * `'buffer'` one job to run after it.
   */
  overlap?: 'skip' | 'allow' | 'buffer';
  /** Which ticks fire after a time with no worker: the `'latest'` (the default), `'none'`, or `'all'` (the last 1,000). */
  catchUp?: 'latest' | 'none' | 'all';
}

/** A checked `ScheduleOptions`, without its payload. */
export interface Timing {
  cron: string | null;
  everyMs: number | null;
  timezone: string;
  overlap: NonNullable<ScheduleOptions['overlap']>;
  catchUp: NonNullable<ScheduleOptions['catchUp']>;
}

/** A stored schedule. */
export interface Schedule extends Timing {
  name: string;
  handler: string;
  payload: unknown;
  /** It comes from `@QueuetySchedule`, not from `schedule()`. */
  decorated: boolean;
  /** It is decorated, and no live worker declares it. */
  dormant: boolean;
  /** `null` when the expression has no more ticks. */
  nextRunAt: Date | null;
  lastRunAt: Date | null;
}
