import { failedHookName, type JobOptions } from '../../job/job-options.js';
import { encode } from '../../job/payload.js';
import { Priority } from '../../job/priority.js';
import type { Operation } from '../operation.js';
import { Flag, readOptions, type StateRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { insertJobs, type NewJob } from './insert.js';
import { readJobRows, toJob } from './read-jobs.js';

/** A hook is a job of its own, stored in the transaction that causes it, so no crash can lose or double it. */
export function hookJob(
  handler: string,
  about: { queue: string; payload: string | null; subject: object } & Pick<
    JobOptions,
    'context' | 'trace' | 'fields' | 'loggers'
  >,
): NewJob {
  const { queue, payload, subject, context, trace, fields, loggers } = about;
  return {
    queue,
    handler,
    priority: Priority.Urgent,
    maxAttempts: null,
    config: 'unknown',
    flags: Flag.Hidden,
    payload,
    options: { context, trace, fields, loggers, subject: encode(subject, Infinity)! },
    limits: null,
  };
}

/** Enqueues `failed()` and a chain's `catch`. Each gets a copy of the job, which may be retried or deleted meanwhile. */
export function* enqueueBurialHooks(
  db: Scope,
  buried: readonly { row: StateRow; hasFailedHook?: boolean }[],
): Operation {
  const hooksOf = new Map<number, string[]>();
  for (const { row, hasFailedHook } of buried) {
    const names = [hasFailedHook && failedHookName(row.handler), readOptions(row).onBuried].filter(
      (name) => typeof name === 'string',
    );
    if (names.length > 0) hooksOf.set(row.id, names);
  }
  if (hooksOf.size === 0) return;
  const hooks = (yield* readJobRows(db, [...hooksOf.keys()])).flatMap((row) => {
    const { context, trace, fields, loggers } = readOptions(row);
    const subject = toJob(
      { ...row, payload: null, progress: row.progress && row.progress.length > 100_000 ? null : row.progress },
      db.settings,
    );
    return hooksOf
      .get(row.id)!
      .map((name) =>
        hookJob(name, { queue: row.queue, payload: row.payload, subject, context, trace, fields, loggers }),
      );
  });
  yield* insertJobs(db, hooks);
}
