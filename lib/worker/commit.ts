import { setTimeout as sleep } from 'node:timers/promises';
import type { EntityManager } from 'typeorm';
import { ambient } from '../handlers/ambient.js';
import { JobCancelledError, LeaseLostError, QueuetyError } from '../job/errors.js';
import { finishAttempts } from '../store/operations/finish.js';
import { checkClaims } from '../store/operations/workers.js';
import type { AppTransaction } from '../store/transaction-tracker.js';
import type { Attempt, StopKind } from './attempt.js';
import { completion } from './outcomes.js';
import type { WorkerParts } from './worker-parts.js';

const BUSY_RETRY_MS = 25;

export function stopError(kind: 'lost' | 'cancel'): Error {
  return kind === 'lost'
    ? new LeaseLostError('This worker no longer owns the job.')
    : new JobCancelledError('The job was cancelled or deleted.');
}

/** Runs a handler's own writes and its job's completion in one transaction, on the app's data source. */
export async function commitAttempt<T>(
  attempt: Attempt,
  work: (manager: EntityManager) => T | Promise<T>,
  {
    parts: { store, settings },
    leaseMs,
    abort,
  }: { parts: WorkerParts; leaseMs: number; abort: (kind: StopKind, error: Error) => void },
): Promise<T> {
  const { signal } = attempt;
  signal.throwIfAborted();
  if (attempt.commit || attempt.slot < 0)
    throw new QueuetyError('job.commit() can be called once in an attempt, and must be awaited by the handler.');
  attempt.commit = 'open';

  const complete = async (transaction: AppTransaction, value: T) => {
    attempt.commit = 'completing';
    // From here on the transaction locks the job, which would keep it from being recovered.
    await store.database.limitIdleTime?.(transaction.runner, leaseMs);
    const outcome = completion(attempt, value, { runMs: performance.now() - attempt.startedAt, settings });
    for (;;) {
      // A handler that blocked the event loop is past its deadline before any timer has said so.
      if (performance.now() >= attempt.deadline) await sleep(1);
      signal.throwIfAborted();
      const { applied, busy } = await store.join(transaction, (db) => finishAttempts(db, [outcome]));
      if (applied > 0) return;
      if (busy.length === 0) break;
      await sleep(BUSY_RETRY_MS);
    }
    throw new Overruled();
  };

  try {
    const result = await store.database.transaction(async (manager) => {
      const transaction = store.transactions.of(manager.queryRunner!);
      const value = await ambient.commit.run(manager, work, manager);
      await complete(transaction, value);
      return value;
    }, signal);
    attempt.commit = 'done';
    return result;
  } catch (error) {
    attempt.commit = undefined;
    if (!(error instanceof Overruled)) throw error;
    const kind = (await store.read((db) => checkClaims(db, [attempt]))).get(attempt) === 'stop' ? 'cancel' : 'lost';
    abort(kind, stopError(kind));
    throw signal.reason;
  }
}

/** The job has been lost or cancelled, so the transaction must not commit. */
class Overruled extends Error {}
