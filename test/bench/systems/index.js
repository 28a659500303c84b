/**
 * Every system's module exports `open(database, { handle, concurrency, callers })`, which creates its tables and gives:
 *
 * - `dispatch(payload)` and `batch(payloads)`, which resolve once the jobs are committed;
 * - `start()`, which starts a worker that calls `handle(payload)`, at most `concurrency` at once;
 * - `settle(jobs)`, called after the last handler has run, which resolves once every outcome is committed;
 * - `waiting()`, the number of unfinished jobs, and `completed()` if it keeps a history.
 *
 * `maxJobs` shortens the rows of a slow system. `storage` marks one that does not use the engine being measured: it is
 * shown for scale, and is never "the best peer".
 */
export const SYSTEMS = {
  queuety: { file: 'queuety' },
  'graphile-worker': { file: 'graphile-worker' },
  'pg-boss': { file: 'pg-boss' },
  'bullmq-postgres': { file: 'bullmq', maxJobs: 20_000 },
  'bullmq-redis': { file: 'bullmq', storage: 'redis' },
  plainjob: { file: 'plainjob' },
  'skip-locked': { file: 'mysql-by-hand', maxJobs: 10_000 },
  'insert-each': { file: 'mysql-by-hand' },
};

export async function openSystem({ system, database, concurrency, callers }, handle) {
  const { open } = await import(`./${SYSTEMS[system].file}.js`);
  return open(database, { handle, concurrency, callers });
}
