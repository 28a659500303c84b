import { WorkerLostError } from '../../job/errors.js';
import { failedHookName } from '../../job/job-options.js';
import { execute, type Operation, select } from '../operation.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { finishAttempts } from './finish.js';
import type { Failed } from './outcome.js';
import { type Claimed, type WorkerRow, WorkerState } from './workers.js';

const SECOND_SWEEP_MS = 60_000;

/** Gives an expired worker up for lost. False if it has renewed since it was read. */
export function* condemnWorker(db: Scope, { id }: WorkerRow): Operation<boolean> {
  const where = sql`id = ${id} AND expires_at < ${db.dialect.now}`;
  return (yield* execute(sql`UPDATE ${db.tables.workers} SET state = ${WorkerState.Lost} WHERE ${where}`)) > 0;
}

/** Fails a page of a lost worker's attempts, with no backoff. `done` once it owns no more jobs. */
export function* recoverJobs(db: Scope, worker: WorkerRow): Operation<{ recovered: number; done: boolean }> {
  // A scan, which is cheaper than an index that every claim would have to write.
  const rows = yield* select<Claimed & { handler: string }>(
    sql`SELECT id, claim, handler FROM ${db.tables.jobs} WHERE worker = ${worker.id} LIMIT ${MAX_ROWS}`,
  );
  const { host, pid, handlers } = worker.profile;
  const error = {
    name: WorkerLostError.prototype.name,
    message: `The worker was lost: process ${pid} on ${host} stopped renewing its lease.`,
    stack: null,
  };
  const hooks = new Set(handlers);
  const outcomes = rows.map(({ id, claim, handler }): Failed => ({
    kind: 'lost',
    id,
    claim,
    error,
    retryInMs: 0,
    hasFailedHook: hooks.has(failedHookName(handler)),
  }));
  const { applied, busy } = yield* finishAttempts(db, outcomes);
  const done = rows.length < MAX_ROWS && busy.length === 0;
  if (done && worker.state === WorkerState.Swept) yield* db.deleteByIds('workers', [worker.id]);
  else if (done)
    yield* db.updateByIds('workers', [worker.id], {
      state: WorkerState.Swept,
      expires_at: sql`${db.dialect.now} + ${SECOND_SWEEP_MS}`,
    });
  return { recovered: applied, done };
}
