import { PgBoss } from 'pg-boss';
import { until } from '../support/clock.js';

/** pg-boss hands over whole batches. Fetching large ones from a few loops is its way to claim ahead. */
const WORK = {
  batchSize: 2000,
  localConcurrency: 3,
  burstWhenBatchFull: true,
  pollingIntervalSeconds: 0.5,
  notifyPollingIntervalSeconds: 0.5,
};

export async function open({ url }, { handle, concurrency }) {
  const boss = new PgBoss({ connectionString: url, useListenNotify: true });
  boss.on('error', console.error);
  await boss.start();
  await boss.createQueue('bench', { notify: true });

  const query = async (sql) => (await boss.getDb().executeSql(sql)).rows;
  const count = async (where) => Number((await query(`SELECT count(*) FROM pgboss.job WHERE ${where}`))[0].count);
  const limited = limit(concurrency, handle);

  return {
    dispatch: (payload) => boss.send('bench', payload),
    batch: (payloads) =>
      boss.insert(
        'bench',
        payloads.map((data) => ({ data })),
      ),
    start: () =>
      boss.work('bench', WORK, async (jobs) => {
        await Promise.all(jobs.map((job) => limited(job.data)));
      }),
    settle: () => until(async () => (await count(`state < 'completed'`)) === 0),
    waiting: () => count(`state < 'completed'`),
    completed: () => count(`state = 'completed'`),
  };
}

/** Keeps the handlers running at once to the same number as in the other systems. */
function limit(concurrency, handle) {
  const waiting = [];
  let free = concurrency;

  return async (payload) => {
    if (free > 0) free--;
    else await new Promise((resolve) => waiting.push(resolve));
    await handle(payload);
    if (waiting.length > 0) waiting.shift()();
    else free++;
  };
}
