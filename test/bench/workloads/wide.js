import { bootApp, handler } from '../support/app.js';
import { timed } from '../support/clock.js';
import { megabytes } from '../support/statistics.js';
import { analyze } from '../support/tables.js';
import { expectCount, Tally } from '../support/tally.js';
import { conditionFor } from './conditions.js';

/** Queuety's drain under one of the conditions in `conditions.js`, on the same clock as the plain drain. */
export async function drainUnder(context) {
  const { database, jobs, concurrency, bytes } = context;
  const condition = conditionFor(context, ({ n }) => tally.record(n));
  const tally = new Tally(condition.stored, jobs);
  const { queuety, worker } = await bootApp(database, {
    providers: [handler('bench', condition.handle, condition.config), ...condition.providers],
    options: condition.options,
    quiet: condition.quiet,
  });

  await condition.before?.(queuety);
  const fillSeconds = await timed({}, () => condition.fill(queuety));
  if (condition.analyze) await analyze(database);
  const before = await queuety.stats();

  const release = await condition.hold?.();
  const seconds = await timed(context, async () => {
    await worker.start({ concurrency });
    await tally.reached;
    await worker.stop();
  });
  await release?.();

  tally.verify();
  const after = await queuety.stats();
  const others = after.completed - before.completed - tally.ran;
  if (others < 0 || others > condition.otherCompletions) {
    expectCount('newly completed', after.completed - before.completed, tally.ran);
  }
  expectCount('processing', after.processing, 0);
  expectCount('buried', after.buried, before.buried);
  await condition.verify?.(queuety);

  const rate = tally.ran / seconds;
  return {
    rate,
    storeRate: condition.stored / fillSeconds,
    jobs: tally.ran,
    ...(bytes && { megabyteRate: megabytes(rate * bytes) }),
  };
}
