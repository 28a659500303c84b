import { inspect, types } from 'node:util';
import { TimeoutError, UnrecoverableError, WorkerLostError } from './errors.js';

/** An error as it is stored. */
export interface ErrorRecord {
  name: string;
  message: string;
  stack: string | null;
}

const MAX_MESSAGE_CHARS = 4_000;
const MAX_STACK_CHARS = 8_000;

/** Errors from another realm, or from a native module, are no instances of this realm's `Error`. */
function isErrorLike(value: unknown): value is Error {
  const { name, message } = (value ?? {}) as Partial<Error>;
  return types.isNativeError(value) || (typeof name === 'string' && typeof message === 'string');
}

/** Describes anything that can be thrown. Never throws, even on a value whose getters do. */
export function recordError(thrown: unknown): ErrorRecord {
  try {
    if (!isErrorLike(thrown)) {
      const message = typeof thrown === 'string' && thrown ? thrown : `Thrown value: ${inspect(thrown)}`;
      return { name: 'Error', message: message.slice(0, MAX_MESSAGE_CHARS), stack: null };
    }
    const { errors, cause } = thrown as { errors?: unknown; cause?: unknown };
    // A refused connection is an AggregateError with no message of its own.
    const message = thrown.message || (Array.isArray(errors) ? errors.map(String).join('; ') : '');
    const causeText =
      cause === undefined ? '' : `\nCaused by: ${types.isNativeError(cause) ? cause.stack : inspect(cause)}`;
    return {
      name: String(thrown.name === 'Error' ? thrown.constructor.name : thrown.name).slice(0, 200) || 'Error',
      message: String(message).slice(0, MAX_MESSAGE_CHARS),
      stack: thrown.stack ? (thrown.stack + causeText).slice(0, MAX_STACK_CHARS) : null,
    };
  } catch {
    return { name: 'Error', message: 'A value that cannot be described was thrown', stack: null };
  }
}

/** Rebuilds an error from its record, as its own class where that is one of Queuety's. */
export function reviveError({ name, message, stack }: ErrorRecord): Error {
  const type = [TimeoutError, UnrecoverableError, WorkerLostError].find((known) => known.prototype.name === name);
  return Object.assign(new (type ?? Error)(message), { name }, stack ? { stack } : {});
}

/** Gives what was thrown as an `Error`. */
export function toError(thrown: unknown): Error {
  if (types.isNativeError(thrown)) return thrown;
  const record = recordError(thrown);
  return Object.assign(reviveError(record), { stack: record.stack ?? undefined });
}

/** Escapes the characters that could move a terminal's cursor, reorder its text or forge a log line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** What was thrown, as one line for a log. */
export function errorLine(thrown: unknown): string {
  const { name, message } = recordError(thrown);
  return printable(`${name}: ${message}`);
}
