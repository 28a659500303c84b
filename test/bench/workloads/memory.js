import { bootApp, handler } from '../support/app.js';
import { callElsewhere } from '../support/child.js';
import { median, megabytes } from '../support/statistics.js';
import { analyze } from '../support/tables.js';
import { expectCount, Tally } from '../support/tally.js';

const SAMPLES = 20;

/** How much a worker grows between the second quarter of a long drain, when it has warmed up, and the last. */
export async function growth(context) {
  const every = Math.ceil(context.jobs / SAMPLES);
  const samples = [];
  await drainStoredElsewhere(context, (ran) => {
    if (ran % every !== 0) return;
    globalThis.gc();
    samples.push(process.memoryUsage());
  });

  const quarter = (index, key) => {
    const size = samples.length / 4;
    return median(samples.slice(index * size, (index + 1) * size).map((sample) => megabytes(sample[key])));
  };
  return {
    heapGrowthMb: quarter(3, 'heapUsed') - quarter(1, 'heapUsed'),
    rssGrowthMb: quarter(3, 'rss') - quarter(1, 'rss'),
    rssMb: quarter(3, 'rss'),
  };
}

/** A worker's peak RSS, above that of a Nest app that only connects to the database. No collection is forced. */
export async function peak(context) {
  const bare = await callElsewhere('boot#bootOnce', context.database, { withQueuety: false });
  let peakBytes = 0;
  const sample = () => (peakBytes = Math.max(peakBytes, process.memoryUsage.rss()));
  setInterval(sample, 5);
  await drainStoredElsewhere(context, sample);
  return { aboveBareMb: megabytes(peakBytes - bare.rssBytes), rssMb: megabytes(peakBytes) };
}

async function drainStoredElsewhere({ database, jobs, bytes }, afterEach) {
  await callElsewhere('filler#store', database, { count: jobs, item: { handler: 'bench' }, bytes });
  await callElsewhere('memory#analyzeTables', database);

  const tally = new Tally(jobs);
  const handle = ({ n }) => {
    tally.record(n);
    afterEach(tally.ran);
  };
  const { queuety, worker } = await bootApp(database, { providers: [handler('bench', handle)] });
  await worker.start();
  await tally.reached;
  await worker.stop();

  tally.verify();
  expectCount('completed', (await queuety.stats()).completed, jobs);
}

/** Run elsewhere, so that the benchmark's own copy of the driver is not counted as the worker's memory. */
export const analyzeTables = analyze;
