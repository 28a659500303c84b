import { bootApp } from '../support/app.js';
import { callElsewhere } from '../support/child.js';
import { nowMs, timed } from '../support/clock.js';
import { median } from '../support/statistics.js';
import { analyze } from '../support/tables.js';

const CALLS = 5;

/** The read API, with `jobs` live jobs and ten times as many finished ones. */
export async function reads(context) {
  await fillForReading(context);
  const { queuety } = await bootApp(context.database);
  const [live] = await queuety.list({ status: 'pending', limit: 1 });
  const [finished] = await queuety.list({ status: 'completed', limit: 1 });
  const middleId = Math.ceil(finished.id / 2);

  return timeEach(context, {
    'find a live job': () => queuety.find(live.id),
    'find a finished job': () => queuety.find(middleId),
    list: () => queuety.list({}),
    'list a deep page': () => queuety.list({ before: middleId }),
    'list pending': () => queuety.list({ status: 'pending' }),
    'list processing (none)': () => queuety.list({ status: 'processing' }),
    'list completed': () => queuety.list({ status: 'completed' }),
    'list buried (rare)': () => queuety.list({ status: 'buried' }),
    'list cancelled (none)': () => queuety.list({ status: 'cancelled' }),
    'list by queue': () => queuety.list({ queue: 'queue_1' }),
    'list by queue (none)': () => queuety.list({ queue: 'absent' }),
    'list by handler': () => queuety.list({ handler: 'old_1' }),
    'list by handler (none)': () => queuety.list({ handler: 'absent' }),
    'list by group (none)': () => queuety.list({ group: 'absent' }),
    'list by batch (none)': () => queuety.list({ batchId: 1 }),
    stats: () => queuety.stats(),
    'stats of a queue': () => queuety.stats('default'),
    metrics: () => queuety.metrics(),
  });
}

export async function fillForReading({ database, jobs }) {
  const delayed = Math.floor(jobs / 5);
  await callElsewhere('filler#finish', database, { count: jobs * 10 });
  await callElsewhere('filler#store', database, { count: jobs - delayed, item: { handler: 'bench' } });
  await callElsewhere('filler#store', database, { count: delayed, item: { handler: 'bench', delay: '1d' } });
  await analyze(database);
}

/** The median milliseconds of each named call. */
export async function timeEach(context, calls) {
  const figures = {};
  await timed(context, async () => {
    for (const [name, call] of Object.entries(calls)) {
      const durations = [];
      while (durations.length < CALLS) {
        const startMs = nowMs();
        await call();
        durations.push(nowMs() - startMs);
      }
      figures[name] = median(durations);
    }
  });
  return figures;
}
