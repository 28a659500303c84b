import { backoffMs } from '../job/backoff.js';
import { showDuration } from '../job/duration.js';
import { errorLine, printable, recordError, toError } from '../job/error-record.js';
import { UnrecoverableError } from '../job/errors.js';
import { encode } from '../job/payload.js';
import type { Completed, Failed, Outcome } from '../store/operations/outcome.js';
import { type Attempt, PutBack } from './attempt.js';
import { type JobSettings, logger } from './worker-parts.js';

/** How a handler ended. `null` if it outlived its grace. */
export type Ending = { value: unknown } | { thrown: unknown } | null;

/** What to write about an attempt. `null` if there is nothing to write. */
export function outcomeOf(
  attempt: Attempt,
  ending: Ending,
  { runMs, settings }: { runMs: number; settings: JobSettings },
): Outcome | null {
  const { id, claim, progress, stop } = attempt;
  if (attempt.commit === 'done') {
    if (ending && 'thrown' in ending)
      logger.warn(`${String(attempt)} threw after job.commit(), and stays completed. ${errorLine(ending.thrown)}`);
    return null;
  }
  switch (stop?.kind) {
    case 'lost':
      return null;
    case 'cancel':
      return { kind: 'stopped', id, claim, progress, runMs };
    case 'shutdown':
      return { kind: 'released', id, claim, progress };
    case 'timeout':
      return failure(attempt, stop.error, { runMs, settings });
  }
  if ('value' in ending!) return completion(attempt, ending.value, { runMs, settings });
  const thrown = toError(ending!.thrown);
  if (thrown instanceof PutBack)
    return { kind: 'released', id, claim, progress, ...thrown.wait, unstarted: 'rule' in thrown.wait };
  return failure(attempt, thrown, { runMs, settings });
}

export function completion(
  attempt: Attempt,
  value: unknown,
  { runMs, settings }: { runMs: number; settings: JobSettings },
): Completed {
  const { id, claim, progress, waitMs, row, route } = attempt;
  let result = null;
  try {
    result = encode(value, settings.maxPayloadBytes, 'result');
  } catch (error) {
    logger.warn(`${String(attempt)} completed, but its result was dropped. ${errorLine(error)}`);
  }
  return {
    kind: 'completed',
    id,
    claim,
    queue: route.queue,
    handler: route.handler,
    flags: row.flags,
    batch_id: row.batch_id,
    unique_key: row.unique_key,
    limits: row.limits,
    result,
    progress,
    runMs,
    waitMs,
  };
}

function failure(
  attempt: Attempt,
  error: Error,
  { runMs, settings }: { runMs: number; settings: JobSettings },
): Failed {
  const { id, claim, progress, waitMs, row, route } = attempt;
  const record = recordError(error);
  const isLast = row.attempts >= row.max_attempts || error instanceof UnrecoverableError;
  const retryInMs = isLast ? null : retryWaitMs(attempt, error, settings);
  const what = `${String(attempt)} failed on attempt ${row.attempts} of ${row.max_attempts}`;
  if (retryInMs === null)
    logger.error(
      `${what}, and is buried. ${errorLine(error)}`,
      record.stack?.split('\n').filter(isFrame).map(printable).join('\n'),
    );
  else logger.warn(`${what}, and runs again in ${showDuration(retryInMs)}. ${errorLine(error)}`);
  const against = attempt.rules.filter((rule) => rule.kind === 'failures');
  return {
    kind: 'failed',
    id,
    claim,
    error: record,
    thrown: error,
    retryInMs,
    hasFailedHook: route.registration.hasFailedHook,
    against,
    progress,
    runMs,
    waitMs,
  };
}

function isFrame(line: string): boolean {
  return /^\s+at /.test(line);
}

function retryWaitMs(attempt: Attempt, error: Error, settings: JobSettings): number {
  const { options, target, row } = attempt;
  const { registration } = attempt.route;
  try {
    const backoff =
      options.backoff ??
      (target && registration.backoffFor?.(target, options)) ??
      registration.settings.backoff ??
      settings.backoff;
    return Math.trunc(backoffMs(backoff, row.attempts, error)) || 0;
  } catch (thrown) {
    logger.error(`The backoff of ${String(attempt)} failed, so the module's is used. ${errorLine(thrown)}`);
    return backoffMs(settings.backoff, row.attempts, error);
  }
}
