import { setTimeout as sleep } from 'node:timers/promises';
import { bootApp, handler } from '../support/app.js';
import { timed } from '../support/clock.js';
import { payload, range } from '../support/jobs.js';
import { countQueries } from '../support/query-counter.js';
import { Tally } from '../support/tally.js';

const SETTLE_MS = 3000;
const WINDOW_MS = 15_000;

/** The statements that an idle worker sends. Each queue has had a job, and holds another that is due tomorrow. */
export async function idle(context) {
  const { counts, database } = await countQueries(context.database);
  const numbers = range(0, context.queues);
  const tally = new Tally(numbers.length);
  const record = ({ n }) => tally.record(n);
  const providers = numbers.map((n) => handler(`bench_${n}`, record, { queue: `queue_${n}` }));
  const { queuety, worker } = await bootApp(database, { providers });

  const items = numbers.map((n) => ({ handler: `bench_${n}`, payload: payload(n) }));
  await queuety.batch([...items, ...items.map((item) => ({ ...item, delay: '1d' }))]);
  await worker.start();
  await tally.reached;
  await sleep(SETTLE_MS);
  if (counts.queries === 0) throw new Error('No query was counted, even while jobs ran. Connect without TLS.');

  const before = { ...counts };
  const seconds = await timed(context, () => sleep(WINDOW_MS));
  return {
    queryRate: (counts.queries - before.queries) / seconds,
    settingRate: (counts.settings - before.settings) / seconds,
  };
}
