import { setTimeout as sleep } from 'node:timers/promises';
import { UnrecoverableError } from '../../../dist/esm/index.js';

export const LEASE_MS = 3_000;
export const TICK_MS = 500;
export const LIMITS = { concurrency: 2, rate: 4, windowMs: 1_000, budget: 6 };

export const OPTIONS = {
  // Enough that no run of faults can bury a job.
  maxAttempts: 50,
  backoff: ['100ms'],
  budgets: { groups: { budgeted: LIMITS.budget } },
};
export const WORKER = { concurrency: 20, lease: LEASE_MS / 1000, shutdownGrace: 1, abortGrace: 1, pollInterval: 0.25 };

/** How many of each kind are dispatched in a second, and what a job of it is like. All other jobs are `plain`. */
const KINDS = [
  { perSecond: 30, make: () => ({ handler: 'effect' }) },
  { perSecond: 4, make: (random) => ({ handler: 'effect', ms: random.between(500, 3_000) }) },
  { perSecond: 10, make: (random) => ({ handler: 'slow', ms: random.between(1_000, 3_000) }) },
  { perSecond: 5, make: () => ({ handler: 'flaky' }) },
  { perSecond: 2, make: () => ({ handler: 'doomed' }) },
  {
    perSecond: 12,
    make: (random) => ({
      handler: 'effect',
      ms: random.between(50, 300),
      limits: { concurrencyGroup: `tenant ${random.between(1, 2)}`, concurrencyLimit: LIMITS.concurrency },
    }),
  },
  {
    perSecond: 6,
    make: (random) => ({
      handler: 'plain',
      limits: { rateLimitKey: `tenant ${random.between(1, 2)}`, rateLimit: [LIMITS.rate, LIMITS.windowMs / 1000] },
    }),
  },
  {
    perSecond: 8,
    make: (random) => ({
      handler: 'slow',
      ms: random.between(50, 200),
      limits: { concurrencyGroup: 'budgeted', costUnits: random.between(1, 4) },
    }),
  },
];

/** An item for `batch()`, from a mix that keeps the slow and limited kinds within what the workers can run. */
export function drawJob(random, { key, jobsPerSecond }) {
  let position = random.fraction() * jobsPerSecond;
  const kind = KINDS.find(({ perSecond }) => (position -= perSecond) < 0);
  const { handler, ms, limits } = kind?.make(random) ?? { handler: 'plain' };
  return { handler, payload: JSON.parse(JSON.stringify({ key, ms, limits })), ...limits };
}

// These ignore their signal, so that only the queue's own checks stand between a lost attempt and its outcome.
// A result says which attempt made it. Plain jobs have none, so that they are completed in bulk.
export const handlers = {
  plain: { handle: () => undefined },
  slow: { handle: ({ ms }, { attempt }) => sleep(ms, attempt) },
  tick: { handle: (payload, { attempt }) => attempt },
  effect: {
    async handle({ ms }, job) {
      if (ms) await sleep(ms);
      return job.commit(async (manager) => {
        await manager.insert('Note', { text: `${job.id}` });
        return job.attempt;
      });
    },
  },
  flaky: {
    handle(payload, { attempt }) {
      if (attempt === 1) throw new RangeError('Planned failure');
      return attempt;
    },
  },
  doomed: {
    handle() {
      throw new UnrecoverableError('Planned failure');
    },
    failed: (error, payload, job, { journal }) => journal.record('failed', { id: job.id }),
  },
};
