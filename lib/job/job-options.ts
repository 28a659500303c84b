import type { StoredBackoff } from './backoff.js';
import type { Rule } from './limits.js';

/** What a job was told at its dispatch and has no column for. Stored as JSON, and absent for most jobs. */
export interface JobOptions {
  backoff?: StoredBackoff;
  /** In milliseconds. */
  timeout?: number | false;
  /** The most starts, and the window in milliseconds. */
  rateLimit?: [number, number];
  rateLimitKey?: string;
  concurrencyGroup?: string;
  concurrencyLimit?: number;
  costUnits?: number;
  /** Rules from middleware and from `unique({ while: 'pending' })`. */
  rules?: Rule[];
  /** Settings that a job class holds as functions in instance fields, where its prototype does not have them. */
  functionFields?: string[];
  /** A job class's other settings as it gave them, encoded, so that `handle` can read them on `this`. */
  fields?: string;
  /** A job class's fields that hold one of Nest's loggers, each with its context. */
  loggers?: [string, string][];
  /** The encoded value that `context.capture()` gave. */
  context?: string;
  /** The dispatch's trace headers. */
  trace?: Record<string, string>;
  /** The hook that runs when this member of a chain is buried. */
  onBuried?: string;
  /** The tick's time, in epoch milliseconds. */
  scheduledFor?: number;
  dependsOn?: number[];
  /** On a hook, the encoded job or batch that it is about. */
  subject?: string;
}

const HOOK_PREFIX = 'queuety:';

/** The handler name of the job that runs `failed()` for `handler`. */
export function failedHookName(handler: string): string {
  return `${HOOK_PREFIX}failed:${handler}`;
}

/** The handler name of the job that runs a chain's or batch's callback class. */
export function callbackHookName(className: string): string {
  return `${HOOK_PREFIX}callback:${className}`;
}

export function isHookName(handler: string): boolean {
  return handler.startsWith(HOOK_PREFIX);
}
