import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { toError } from '../job/error-record.js';

/** Commits the runner's open transaction after `work`. Rolls it back if `work` fails, or as soon as `signal` fires. */
export async function commitAfter<T>(runner: QueryRunner, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let abort!: () => void;
  const aborted = new Promise<never>((_, reject) => (abort = () => reject(toError(signal?.reason))));
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const result = await Promise.race([work(), aborted]);
    await runner.commitTransaction();
    return result;
  } catch (error) {
    // An abort can come inside a nested transaction, and each rollback undoes one level. Count the levels first: on
    // SQLite the last rollback lets the next transaction begin on this same runner.
    const { transactionDepth } = runner as unknown as { transactionDepth: number };
    for (let level = transactionDepth; level > 0 && runner.isTransactionActive; level--) {
      await runner.rollbackTransaction().catch(() => undefined);
    }
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** The query runner of a manager that is inside a transaction. */
export function openRunnerOf(manager: EntityManager | null | undefined): QueryRunner | undefined {
  const runner = manager?.queryRunner;
  return runner?.isTransactionActive && !runner.isReleased ? runner : undefined;
}

export function dataSourceOf(runner: QueryRunner): DataSource {
  // The one name that both TypeORM 0.3 and 1 have for it.
  return runner.connection;
}
