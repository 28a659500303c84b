import { setTimeout as sleep } from 'node:timers/promises';
import { Child } from '../support/child.js';
import { nowMs, timed } from '../support/clock.js';
import { payload } from '../support/jobs.js';
import { median, percentile } from '../support/statistics.js';
import { openSystem } from '../systems/index.js';

const IDLE_MS = 50;
const WARM_UP = { samples: 20, longestMs: 3000 };
const MEASURED = { samples: 100, longestMs: 20_000 };

/** The time from calling dispatch until the handler starts, on a worker that has nothing else to do. */
export async function latency(context) {
  let started;
  const system = await openSystem(context, ({ sentAtMs }) => started.resolve(nowMs() - sentAtMs));
  const send = context.twoProcesses
    ? await startProducer(context)
    : (n) => system.dispatch({ ...payload(n), sentAtMs: nowMs() });
  await system.start();
  await sleep(500);

  async function sample({ samples, longestMs }) {
    const latencies = [];
    const endMs = nowMs() + longestMs;
    while (latencies.length < samples && nowMs() < endMs) {
      // A random pause as long as the worst wait, or a worker that polls would always be met at the same phase.
      await sleep(IDLE_MS + Math.random() * Math.max(0, ...latencies));
      started = Promise.withResolvers();
      await send(latencies.length);
      latencies.push(await started.promise);
    }
    return latencies;
  }

  await sample(WARM_UP);
  let latencies;
  await timed(context, async () => (latencies = await sample(MEASURED)));
  return { medianMs: median(latencies), p95Ms: percentile(latencies, 0.95), jobs: latencies.length };
}

async function startProducer(context) {
  const producer = new Child();
  await producer.call('producer#open', context);
  return (n) => producer.call('producer#sendStamped', n);
}
