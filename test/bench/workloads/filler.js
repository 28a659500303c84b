import { bootApp, handler } from '../support/app.js';
import { batchSizeFor, inBatches, largePayload, payload } from '../support/jobs.js';
import { expectCount, Tally } from '../support/tally.js';

// These fill the tables through the public API. Run them with `callElsewhere`.

/** Stores jobs that carry the batch item's fields in `item`. `config` is the handler's; `null` leaves the handler out. */
export async function store(database, { count, item, config, bytes }) {
  const providers = config === null ? [] : [handler(item.handler, () => {}, config)];
  const { app, queuety } = await bootApp(database, { providers });
  const itemFor = (n) => ({ ...item, payload: bytes ? largePayload(n, bytes) : payload(n) });
  await inBatches(count, (numbers) => queuety.batch(numbers.map(itemFor)), bytes && batchSizeFor(bytes));
  await app.close();
}

/** Runs jobs of ten handlers in five queues into the history. One in a thousand ends buried. */
export async function finish(database, { count }) {
  const tally = new Tally(count);
  const isBuried = (n) => n % 1000 === 999;
  const handle = ({ n }) => {
    tally.record(n);
    if (isBuried(n)) throw new Error('This job is meant to fail.');
  };
  const names = Array.from({ length: 10 }, (_, index) => `old_${index}`);
  const providers = names.map((name) => handler(name, handle));
  const { app, queuety, worker } = await bootApp(database, { providers, quiet: true });

  const itemFor = (n) => ({
    handler: names[n % 10],
    queue: n % 5 === 0 ? 'default' : `queue_${n % 5}`,
    payload: payload(n),
    ...(isBuried(n) && { maxAttempts: 1 }),
  });
  await inBatches(count, (numbers) => queuety.batch(numbers.map(itemFor)));
  await worker.start({ concurrency: 100 });
  await tally.reached;
  await worker.stop();

  const { completed, buried } = await queuety.stats();
  expectCount('finished', completed + buried, count);
  await app.close();
}
