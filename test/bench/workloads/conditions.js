import { Dispatchable, QueuetyJob } from '../../../dist/esm/index.js';
import { handler } from '../support/app.js';
import { callElsewhere } from '../support/child.js';
import { batchSizeFor, fromCallers, inBatches, largePayload, payload, range } from '../support/jobs.js';
import { freezeStatistics, holdSnapshot } from '../support/tables.js';

const item = (n) => ({ handler: 'bench', payload: payload(n) });
const filler = (database, spec) => callElsewhere('filler#store', database, spec);

/**
 * How each wide row differs from the plain drain. A condition is given the row's context and `record(payload)`, which
 * each measured job must call once. It gives any of:
 *
 * - `config`, `handle`: of the measured handler; `providers`, `options`, `quiet`: of the app;
 * - `before(queuety)`: prepares the tables;
 * - `item(n)`, `batchSize`, or all of `fill(queuety)`: stores the measured jobs; `stored`: how many, if not `jobs`;
 * - `analyze: false`: leaves the statistics as they are;
 * - `hold()`: runs just before the drain, and gives a function to call after it;
 * - `otherCompletions`: how many jobs besides the measured ones may complete; `verify(queuety)`: checks more.
 */
export const CONDITIONS = {
  staleStatistics: ({ database }) => ({
    async before(queuety) {
      await queuety.dispatch('filler').delay('1d');
      await freezeStatistics(database);
    },
    analyze: false,
  }),

  finished: ({ database, jobs }) => ({
    before: () => callElsewhere('filler#finish', database, { count: jobs * 10 }),
  }),

  delayed: ({ database, jobs }) => ({
    before: () => filler(database, { count: jobs * 10, item: { handler: 'bench', delay: '1d' } }),
  }),

  // Only the head of the backlog is drained: that is where its size would show.
  backlog: ({ jobs }) => ({ stored: jobs * 10 }),

  pausedAhead: ({ database, jobs }) => ({
    async before(queuety) {
      await queuety.pause('paused');
      await filler(database, { count: jobs, item: { handler: 'bench', queue: 'paused' } });
    },
  }),

  limitedAhead({ database, jobs }) {
    const config = { rateLimit: [1, '1h'] };
    return {
      providers: [handler('limited', () => {}, config)],
      before: () => filler(database, { count: jobs, item: { handler: 'limited' }, config }),
      otherCompletions: 1,
    };
  },

  unknownAhead: ({ database, jobs }) => ({
    before: () => filler(database, { count: jobs, item: { handler: 'unknown' }, config: null }),
  }),

  manyQueues: (_, record) => ({
    providers: range(0, 200).map((index) => handler(`bench_${index}`, record, { queue: `queue_${index % 50}` })),
    item: (n) => ({ handler: `bench_${n % 200}`, payload: payload(n), priority: (n + Math.floor(n / 200)) % 4 }),
  }),

  jobClasses(_, record) {
    class BenchJob extends Dispatchable {
      constructor(n) {
        super();
        Object.assign(this, payload(n));
      }

      handle() {
        record(this);
      }
    }
    QueuetyJob()(BenchJob);
    return { item: (n) => new BenchJob(n) };
  },

  middleware: () => ({ options: { middleware: [{ handle: (_, next) => next() }] } }),

  foreign: ({ database, jobs, config }) => ({
    config,
    fill: () => filler(database, { count: jobs, item: { handler: 'bench' }, config: null }),
  }),

  oldSnapshot: ({ database }) => ({ hold: () => holdSnapshot(database) }),

  results: (_, record) => ({
    handle(received) {
      record(received);
      return { messageId: `message-${received.n}`, accepted: true };
    },
  }),

  unique: () => ({ item: (n) => ({ ...item(n), unique: true }) }),

  trackedBatch({ jobs }) {
    let id;
    return {
      async fill(queuety) {
        ({ id } = await queuety.createBatch(range(0, jobs).map(item)).dispatch());
      },
      async verify(queuety) {
        const { completed } = await queuety.findBatch(id);
        if (completed !== jobs) throw new Error(`The batch should count ${jobs} completed, but counts ${completed}.`);
      },
    };
  },

  // One job in nine fails once, which is one attempt in ten.
  failing: (_, record) => ({
    quiet: true,
    config: { backoff: [0] },
    handle(received, job) {
      if (received.n % 9 === 0 && job.attempt === 1) throw new Error('This attempt is meant to fail.');
      record(received);
    },
  }),

  groups: ({ groups }) => ({ config: { concurrencyGroup: ({ n }) => `group_${n % groups}`, concurrencyLimit: 1 } }),

  rateLimit: () => ({ config: { rateLimit: [1_000_000, '1s'] } }),

  chains: ({ jobs, length = jobs }) => ({
    fill: (queuety) =>
      fromCallers({ callers: 8, to: Math.ceil(jobs / length) }, (index) => {
        const numbers = range(index * length, Math.min(jobs, (index + 1) * length));
        return queuety.chain(numbers.map(item)).dispatch();
      }),
  }),

  largePayloads: ({ bytes }) => ({
    item: (n) => ({ handler: 'bench', payload: largePayload(n, bytes) }),
    batchSize: batchSizeFor(bytes),
  }),
};

/** A condition with the plain drain's defaults filled in. */
export function conditionFor(context, record) {
  const condition = { item, handle: record, stored: context.jobs, providers: [], analyze: true, otherCompletions: 0 };
  condition.fill = (queuety) =>
    inBatches(condition.stored, (numbers) => queuety.batch(numbers.map(condition.item)), condition.batchSize);
  return Object.assign(condition, CONDITIONS[context.condition](context, record));
}
