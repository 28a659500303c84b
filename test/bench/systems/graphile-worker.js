import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { Pool } from 'pg';
import { until } from '../support/clock.js';

const JOBS = 'graphile_worker._private_jobs';

/** The batching that its performance guide recommends. It deletes finished jobs. */
const preset = { worker: { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 } };

export async function open({ url }, { handle, concurrency }) {
  const pgPool = new Pool({ connectionString: url });
  pgPool.on('error', console.error);
  pgPool.on('connect', (client) => client.on('error', console.error));
  const logger = new Logger(() => (level, message) => level === 'error' && console.error(message));
  const utils = await makeWorkerUtils({ pgPool, logger });
  await utils.migrate();

  return {
    dispatch: (payload) => utils.addJob('bench', payload),
    batch: (payloads) => utils.addJobs(payloads.map((payload) => ({ identifier: 'bench', payload }))),
    start: () =>
      run({ pgPool, logger, preset, concurrency, noHandleSignals: true, crontab: '', taskList: { bench: handle } }),
    settle: () => until(async () => (await pgPool.query(`SELECT 1 FROM ${JOBS} LIMIT 1`)).rowCount === 0),
    waiting: async () => Number((await pgPool.query(`SELECT count(*) FROM ${JOBS}`)).rows[0].count),
  };
}
