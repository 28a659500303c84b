import { type Duration, parseDuration } from './duration.js';
import { QueuetyError } from './errors.js';
import { oneOf, type Parser, refuse } from './input.js';

const STRATEGIES = {
  exponential: (attempt: number) => Math.min(2 ** attempt * 30, 3600),
  linear: (attempt: number) => attempt * 60,
  fixed: () => 60,
};
type Strategy = keyof typeof STRATEGIES;

/** Gives the wait after failed attempt number `attempt`, counted from 1. */
export type BackoffFunction = (attempt: number, error: Error) => Duration;

/** A backoff that can be stored with a job: a strategy, or a wait for each attempt, of which the last repeats. */
export type StaticBackoff = Strategy | readonly Duration[];

/** How long a job waits after a failed attempt. */
export type Backoff = StaticBackoff | BackoffFunction;

/** A parsed static backoff. A list is in milliseconds. */
export type StoredBackoff = Strategy | number[];

const parseStrategy = oneOf(Object.keys(STRATEGIES) as Strategy[]);

export const parseStaticBackoff: Parser<StoredBackoff> = (value, label) => {
  if (typeof value === 'function') {
    throw new QueuetyError(
      `${label} cannot be a function, which cannot be stored. Set it on the handler or job class.`,
    );
  }
  if (!Array.isArray(value)) return parseStrategy(value, `${label}, unless it is a list of durations,`);
  if (value.length === 0 || value.length > 1_000) return refuse(label, 'a list of 1 to 1000 durations', value);
  return Array.from(value, (wait) => parseDuration(wait, `Each wait of ${label}`));
};

export const parseBackoff: Parser<StoredBackoff | BackoffFunction> = (value, label) =>
  typeof value === 'function' ? (value as BackoffFunction) : parseStaticBackoff(value, label);

/** The wait after a failed attempt. Throws if a backoff function does, or if it gives no duration. */
export function backoffMs(backoff: StoredBackoff | BackoffFunction, attempt: number, error: Error): number {
  if (typeof backoff === 'function')
    return parseDuration(backoff(attempt, error), 'The result of the backoff function');
  if (typeof backoff === 'string') return STRATEGIES[backoff](attempt) * 1000;
  return backoff[Math.min(attempt, backoff.length) - 1]!;
}
