import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../support/app.js';
import { serve } from '../support/app-process.js';
import { Journal } from '../support/journal.js';
import { randomStream } from './random.js';
import { drawJob, handlers } from './workload.js';

const ROUND_MS = 100;

const setup = JSON.parse(process.argv[2]);
const journal = new Journal(setup.journal, setup.name);
let queuety;

/** Records what the queue acknowledges, and gives the count. A dispatch that fails promises nothing. */
async function acknowledge(items, sending) {
  try {
    const ids = [await sending].flat();
    ids.forEach((id, index) => journal.record('acknowledged', { id, key: items[index].payload.key }));
    return ids.length;
  } catch (error) {
    journal.record('refused', { count: items.length, message: error.message });
    return 0;
  }
}

serve({
  async boot() {
    const tools = await startApp(setup, { journal, handlers: setup.options.worker ? handlers : {} });
    tools.app.enableShutdownHooks();
    ({ queuety } = tools);
  },

  /** Dispatches at a steady pace, some jobs alone and some in batches, until `count` have been acknowledged. */
  async produce({ count, seed, jobsPerSecond, share }) {
    const random = randomStream(seed, setup.name);
    const perRound = Math.ceil((jobsPerSecond * share * ROUND_MS) / 1000);
    for (let [drawn, left] = [0, count]; left > 0;) {
      const pace = sleep(ROUND_MS);
      const items = Array.from({ length: Math.min(perRound, left) }, () =>
        drawJob(random, { key: `${setup.name} ${drawn++}`, jobsPerSecond }),
      );
      const alone = items.filter((item, index) => index % 2 === 0 && !item.payload.limits);
      const together = items.filter((item) => !alone.includes(item));
      const sent = [
        acknowledge(together, queuety.batch(together)),
        ...alone.map((item) => acknowledge([item], queuety.dispatch(item.handler, item.payload))),
      ];
      for (const acknowledged of await Promise.all(sent)) left -= acknowledged;
      await pace;
    }
  },
});
