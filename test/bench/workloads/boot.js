import { callElsewhere } from '../support/child.js';
import { nowMs, timed } from '../support/clock.js';
import { bootNest } from '../support/nest.js';
import { median } from '../support/statistics.js';

const PAIRS = 5;

/** What Queuety adds to the boot of an app whose tables exist: loading the package, and starting with a worker. */
export async function boot({ database, profile }) {
  const once = (options) => callElsewhere('boot#bootOnce', database, options);
  await once({ withQueuety: true });

  const bare = [];
  const full = [];
  while (full.length < PAIRS) {
    bare.push(await once({ withQueuety: false }));
    full.push(await once({ withQueuety: true, profile }));
  }
  const medianOf = (boots, key) => median(boots.map((one) => one[key]));
  return { addedMs: medianOf(full, 'totalMs') - medianOf(bare, 'totalMs'), importMs: medianOf(full, 'importMs') };
}

export async function bootOnce(database, { withQueuety, profile }) {
  let app;
  let importMs = 0;
  const seconds = await timed({ profile }, async () => {
    if (!withQueuety) {
      app = await bootNest(database);
      return;
    }
    const startMs = nowMs();
    const { bootApp, handler } = await import('../support/app.js');
    importMs = nowMs() - startMs;
    ({ app } = await bootApp(database, { providers: [handler('bench', () => {})], options: { worker: {} } }));
  });

  const rssBytes = process.memoryUsage.rss();
  await app.close();
  return { totalMs: seconds * 1000, importMs, rssBytes };
}
