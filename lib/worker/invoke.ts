import { ambient } from '../handlers/ambient.js';
import { andThen, type Target } from '../handlers/registration.js';
import { checkPayload } from '../handlers/settings.js';
import { memoize } from '../job/collections.js';
import { recordError } from '../job/error-record.js';
import { UnrecoverableError } from '../job/errors.js';
import { refuse } from '../job/input.js';
import type { Middleware } from '../job/job-context.js';
import type { JobOptions } from '../job/job-options.js';
import { decode } from '../job/payload.js';
import type { Attempt } from './attempt.js';
import { reportStart } from './report.js';
import type { WorkerParts } from './worker-parts.js';

// The path from a claimed row to its handler, outermost first. A step that a job does not use costs it one test.

function parseOptions(text: string): JobOptions {
  const options: unknown = JSON.parse(text);
  return typeof options === 'object' && options !== null
    ? options
    : refuse('The options column', 'a JSON object', options);
}

/** Jobs that were dispatched alike have the same text. */
const parseShortOptions = memoize(parseOptions, 1_000);

/** Throws an error that buries the job if its row is damaged. */
export function decodeRow(attempt: Attempt): void {
  const { payload, options, limits } = attempt.row;
  try {
    attempt.payload = decode(payload);
    if (options !== null) attempt.options = options.length < 500 ? parseShortOptions(options) : parseOptions(options);
    if (limits !== null) parseShortOptions(limits);
  } catch (error) {
    // V8 quotes the text that it could not parse, and payloads are kept out of logs.
    const reason = error instanceof SyntaxError ? 'it is not valid JSON' : recordError(error).message;
    throw new UnrecoverableError(`The stored job cannot be decoded: ${reason}`);
  }
}

/** Gives the handler's result, or a promise of it. */
export function invoke(attempt: Attempt, parts: WorkerParts): unknown {
  return ambient.apps.size > 1 ? ambient.app.run(parts.app, inSpan, attempt, parts) : inSpan(attempt, parts);
}

function inSpan(attempt: Attempt, parts: WorkerParts): unknown {
  const { tracer } = parts.telemetry;
  if (!tracer) return inContext(attempt, parts);
  return tracer.attempt(attempt.context, attempt.options.trace, (end) => {
    attempt.endSpan = end;
    return inContext(attempt, parts);
  });
}

function inContext(attempt: Attempt, parts: WorkerParts): unknown {
  const carrier = parts.settings.context;
  const { context } = attempt.options;
  if (!carrier || context === undefined) return checked(attempt, parts);
  let inner: { result: unknown } | undefined;
  const outer = carrier.run(decode(context), () => (inner = { result: checked(attempt, parts) }).result);
  // A `run` that forgets to return must not complete the job while its handler is still at work.
  return inner && outer === inner.result
    ? outer
    : Promise.resolve(outer).then(
        () => (inner ?? refuse('context.run', 'a function that calls its second argument', carrier)).result,
      );
}

function checked(attempt: Attempt, parts: WorkerParts): unknown {
  const { registration, handler } = attempt.route;
  const schema = registration.schemaFor?.(attempt.options) ?? registration.settings.schema;
  if (!schema) return bound(attempt, parts);
  return andThen(checkPayload(schema, attempt.payload, { handler, ErrorType: UnrecoverableError }), (payload) => {
    attempt.payload = payload;
    return bound(attempt, parts);
  });
}

function bound(attempt: Attempt, parts: WorkerParts): unknown {
  const target = attempt.route.registration.bind(attempt.context, attempt.options);
  return target instanceof Promise
    ? target.then((ready) => wrapped(attempt, ready, parts))
    : wrapped(attempt, target, parts);
}

function wrapped(attempt: Attempt, target: Target, parts: WorkerParts): unknown {
  const { context, payload } = attempt;
  attempt.target = target;
  const own = target.middleware?.(payload);
  const shared = attempt.route.registration.isHook ? [] : parts.middleware;
  if (shared.length === 0 && !own?.length) return handled(attempt, target, parts);

  const step = async (index: number): Promise<unknown> => {
    const supplied: Middleware | Promise<Middleware> | undefined =
      index < shared.length ? shared[index]!(context) : own?.[index - shared.length];
    if (index === shared.length + (own?.length ?? 0)) return await handled(attempt, target, parts);
    const middleware = supplied instanceof Promise ? await supplied : supplied;
    if (typeof middleware?.handle !== 'function')
      refuse(`Each middleware of '${context.handler}'`, 'an object with handle(job, next)', middleware);
    return await middleware.handle(context, () => step(index + 1));
  };
  return step(0);
}

function handled(attempt: Attempt, target: Target, parts: WorkerParts): unknown {
  reportStart(attempt, parts);
  return target.handle(attempt.payload, attempt.context);
}
