import { setTimeout as sleep } from 'node:timers/promises';
import { bootApp, handler } from '../support/app.js';
import { Child } from '../support/child.js';
import { nowMs, timed, until } from '../support/clock.js';
import { range } from '../support/jobs.js';
import { median, megabytes, sum } from '../support/statistics.js';
import { tableBytes } from '../support/tables.js';

const SAMPLES = 20;
const RETENTION = { completed: '30s' };
const LARGEST_BACKLOG = 20_000;
const CHUNK = 2000;

/** A worker and a producer process at full speed, with the history being pruned. */
export async function steady(context) {
  const { database, minutes, concurrency } = context;
  // A set of the jobs still to run, since an array of all jobs would itself grow the RSS.
  const progress = { outstanding: new Set(), ran: 0, repeats: 0, isOver: false };
  const handle = ({ n }) => void (progress.outstanding.delete(n) ? progress.ran++ : progress.repeats++);
  const { worker } = await bootApp(database, {
    providers: [handler('bench', handle)],
    options: { retention: RETENTION },
  });
  const producer = new Child();
  await producer.call('producer#open', context);
  await worker.start({ concurrency });

  let timeline;
  await timed(context, async () => {
    [timeline] = await Promise.all([watch(database, minutes, progress), produce(producer, progress)]);
  });
  await until(() => progress.outstanding.size === 0, 10);
  await worker.stop();
  if (progress.repeats > 0) throw new Error(`Every job should have run once, but ${progress.repeats} ran again.`);

  const rateOf = (samples) => median(samples.map((sample) => sample['jobs/s']));
  const kept = rateOf(timeline.slice(-SAMPLES / 4)) / rateOf(timeline.slice(0, SAMPLES / 4));
  return { rate: rateOf(timeline), kept, jobs: progress.ran, timeline };
}

async function produce(producer, progress) {
  for (let from = 0; !progress.isOver; from += CHUNK) {
    await until(() => progress.outstanding.size < LARGEST_BACKLOG, 10);
    for (const n of range(from, from + CHUNK)) progress.outstanding.add(n);
    await producer.call('producer#sendRange', from, from + CHUNK);
  }
}

async function watch(database, minutes, progress) {
  const timeline = [];
  const startMs = nowMs();
  let last = { atMs: startMs, ran: 0 };

  for (let index = 1; index <= SAMPLES; index++) {
    await sleep(Math.max(1, startMs + (index * minutes * 60_000) / SAMPLES - nowMs()));
    const current = { atMs: nowMs(), ran: progress.ran };
    const { queuety_jobs: live, queuety_history: history, ...others } = await tableBytes(database);
    const sample = {
      seconds: (current.atMs - startMs) / 1000,
      'jobs/s': ((current.ran - last.ran) * 1000) / (current.atMs - last.atMs),
      backlog: progress.outstanding.size,
      'RSS MB': megabytes(process.memoryUsage.rss()),
      'live table MB': megabytes(live),
      'history MB': megabytes(history),
      'other tables MB': megabytes(sum(Object.values(others))),
    };
    const cells = Object.entries(sample).map(([name, value]) => `${name} ${Math.round(value)}`);
    console.error(`  ${cells.join('; ')}`);
    timeline.push(sample);
    last = current;
  }
  progress.isOver = true;
  return timeline;
}
