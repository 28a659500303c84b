import { QueuetyError } from '../job/errors.js';
import type { JobContext } from '../job/job-context.js';
import { DEFAULT_QUEUE } from '../job/limits.js';

/** The context of a run that has no stored job. Its `id` is 0. */
export function inlineContext(handler: string, given: Partial<JobContext> = {}): JobContext {
  const refuse = (method: string) => () => {
    throw new QueuetyError(
      `job.${method}() needs a stored job, and '${handler}' is running without one. Use dispatch().`,
    );
  };
  return {
    id: 0,
    handler,
    queue: DEFAULT_QUEUE,
    payload: undefined,
    attempt: 1,
    maxAttempts: 1,
    createdAt: new Date(),
    scheduledFor: null,
    signal: new AbortController().signal,
    lastProgress: undefined,
    progress: () => undefined,
    snooze: refuse('snooze'),
    commit: refuse('commit'),
    ...given,
  };
}
