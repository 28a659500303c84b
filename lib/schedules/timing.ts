import { Cron } from 'croner';
import { memoize } from '../job/collections.js';
import { parsePositiveDuration } from '../job/duration.js';
import { recordError } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import { asGiven, oneOf, type Parsed, type Parser, refuse, show } from '../job/input.js';
import type { Timing } from '../job/schedule.js';

/** The most ticks that one schedule fires at once. Older ones are dropped. */
const MAX_TICKS = 1_000;
/** A tick this late was missed even though a worker was registered: the database or the worker was stalled. */
const MISSED_AFTER_MS = 60_000;

const parseTimezone: Parser<string> = (value, label) => {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: (value as string).trim() }).resolvedOptions().timeZone;
  } catch {
    return refuse(label, "an IANA time zone, such as 'Europe/Stockholm'", value);
  }
};

const parseCron: Parser<string> = (value, label) =>
  // croner would read text with a colon as one date.
  typeof value === 'string' && !value.includes(':')
    ? value.trim().replace(/\s+/g, ' ')
    : refuse(label, "a cron expression, such as '0 3 * * *'", value);

export const TIMING_PARSERS = {
  cron: parseCron,
  every: parsePositiveDuration,
  timezone: parseTimezone,
  overlap: oneOf(['skip', 'allow', 'buffer']),
  catchUp: oneOf(['latest', 'none', 'all']),
  payload: asGiven,
};

export function toTiming(options: Parsed<typeof TIMING_PARSERS>, label: string): Timing {
  const { cron = null, every: everyMs = null, timezone = 'UTC', overlap = 'skip', catchUp = 'latest' } = options;
  if ((cron === null) === (everyMs === null))
    throw new QueuetyError(`Give either cron or every in ${label}, not ${cron === null ? 'neither' : 'both'}.`);
  const timing = { cron, everyMs, timezone, overlap, catchUp };
  let problem: string | undefined;
  try {
    if (tickAfter(timing, Date.now()) === null) problem = 'It never fires.';
  } catch (error) {
    problem = recordError(error).message;
  }
  if (problem) throw new QueuetyError(`cron in ${label} (${show(cron)}) is not valid. ${problem}`);
  return timing;
}

const cronsIn = memoize((timezone: string) =>
  memoize((pattern: string) => new Cron(pattern, { timezone, sloppyRanges: true }), 1_000),
);

/** The first tick after a moment, which for an interval is the moment that it is counted from. */
export function tickAfter({ cron, everyMs, timezone }: Timing, afterMs: number): number | null {
  if (everyMs !== null) return afterMs + everyMs;
  return cronsIn(timezone)(cron!).nextRun(new Date(afterMs))?.getTime() ?? null;
}

/** The ticks to fire now, oldest first, and the one after them. */
export function dueTicks(
  timing: Timing,
  { dueAt, now, coveredSince }: { dueAt: number; now: number; coveredSince: number },
): { ticks: number[]; nextAt: number | null } {
  const missedBefore = Math.max(coveredSince, now - MISSED_AFTER_MS);
  // Walk only as far back as is needed: a schedule for every second may have been down for a year.
  for (let lookBackMs = MISSED_AFTER_MS; ; lookBackMs *= 4) {
    const ticks: number[] = [];
    const from = now - lookBackMs;
    let at = from <= dueAt ? dueAt : firstTickFrom(timing, dueAt, from);
    for (; at !== null && at <= now; at = tickAfter(timing, at)) ticks.push(at);
    const missed = ticks.filter((tick) => tick < missedBefore).length;
    const wanted = { none: 0, latest: 1, all: MAX_TICKS }[timing.catchUp];
    if (missed >= wanted || from <= dueAt)
      return { ticks: ticks.slice(Math.max(missed - wanted, 0)).slice(-MAX_TICKS), nextAt: at };
  }
}

function firstTickFrom(timing: Timing, dueAt: number, from: number): number | null {
  const { everyMs } = timing;
  return everyMs === null ? tickAfter(timing, from - 1) : dueAt + Math.ceil((from - dueAt) / everyMs) * everyMs;
}
