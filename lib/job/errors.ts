const BRANDS = Symbol.for('queuety.errorBrands');

/** Makes `instanceof` hold between the ESM and CommonJS builds, which define separate classes. */
function brand(type: abstract new (...args: never[]) => Error, name: string): void {
  const prototype = type.prototype as Error & { [BRANDS]?: string[] };
  Object.defineProperties(prototype, {
    name: { value: name, writable: true, configurable: true },
    [BRANDS]: { value: [...(prototype[BRANDS] ?? []), name] },
  });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, value: { [BRANDS]?: string[] } | null | undefined) {
      if (this === type) return value?.[BRANDS]?.includes(name) ?? false;
      return Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}

/** The base of every error that Queuety raises. Thrown as it is for bad input and bad configuration. */
export class QueuetyError extends Error {}
brand(QueuetyError, 'QueuetyError');

/** Throw this from a handler to bury the job at once, whatever attempts it has left. */
export class UnrecoverableError extends QueuetyError {}
brand(UnrecoverableError, 'UnrecoverableError');

/** An attempt ran past its timeout, or `result()` waited past its own. */
export class TimeoutError extends QueuetyError {}
brand(TimeoutError, 'TimeoutError');

/** The reason of `job.signal` when this worker no longer owns the job. */
export class LeaseLostError extends QueuetyError {}
brand(LeaseLostError, 'LeaseLostError');

/** Recorded for an attempt whose worker stopped renewing its lease. */
export class WorkerLostError extends QueuetyError {}
brand(WorkerLostError, 'WorkerLostError');

/** The job was cancelled or deleted: the reason of `job.signal`, and the rejection of `result()`. */
export class JobCancelledError extends QueuetyError {}
brand(JobCancelledError, 'JobCancelledError');

/** The rejection of `result()` for a buried job. Its `cause` is the last attempt's error. */
export class JobBuriedError extends QueuetyError {}
brand(JobBuriedError, 'JobBuriedError');

/** The reason of `job.signal` when `shutdownGrace` has ended. The job is handed back with its attempt unspent. */
export class ShutdownError extends QueuetyError {}
brand(ShutdownError, 'ShutdownError');
