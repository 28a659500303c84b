import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../support/app.js';
import { serve } from '../support/app-process.js';
import { Journal } from '../support/journal.js';
import { randomStream } from './random.js';
import { drawJob, handlers } from './workload.js';

const ROUND_MS = 100;
/** Enough for the workers to claim far ahead and to complete in bulk. */
const BURST_SIZE = 900;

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

  /** Dispatches at a steady pace, alone, in small batches and in bursts, until `count` jobs have been acknowledged. */
  async produce({ count, seed, jobsPerSecond, share }) {
    const random = randomStream(seed, setup.name);
    const perRound = Math.ceil((jobsPerSecond * share * ROUND_MS) / 1000);
    const burst = [];
    for (let [drawn, left] = [0, count]; left > 0;) {
      const pace = sleep(ROUND_MS);
      const [sent, limited] = [[], []];
      for (let room = Math.min(perRound, left - burst.length); room > 0; room--) {
        const item = drawJob(random, { key: `${setup.name} ${drawn++}`, jobsPerSecond });
        if (item.payload.limits) limited.push(item);
        else if (item.handler === 'plain' && drawn % 4 > 0) burst.push(item);
        else sent.push(acknowledge([item], queuety.dispatch(item.handler, item.payload)));
      }
      const isBurstDue = burst.length >= Math.min(BURST_SIZE, left - sent.length - limited.length);
      for (const items of [limited, isBurstDue ? burst.splice(0) : []])
        if (items.length > 0) sent.push(acknowledge(items, queuety.batch(items)));
      for (const acknowledged of await Promise.all(sent)) left -= acknowledged;
      await pace;
    }
  },
});
