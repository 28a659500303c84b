import { aborted, gate, until } from './waiting.js';

/** Worker options under which a test neither waits for a poll nor, at its end, for the jobs that it still holds. */
export const brisk = { pollInterval: '50ms', shutdownGrace: 0 };

export const succeed = () => undefined;

export function fail() {
  throw new Error('boom');
}

/** A handler that fails its first attempt only. */
export const failOnce = (_, job) => (job.attempt === 1 ? fail() : undefined);

export const range = (length) => Array.from({ length }, (_, index) => index);

/** The items of a `batch()`, with the payloads 0, 1, 2 and so on. */
export const items = (handler, count, options = {}) =>
  range(count).map((payload) => ({ handler, payload, ...options }));

/** `null` for a job that does not exist. */
export const statuses = (queuety, ids) => Promise.all(ids.map(async (id) => (await queuety.find(id))?.status ?? null));

export const untilStats = (queuety, counts) =>
  until(async () => {
    const stats = await queuety.stats();
    return Object.entries(counts).every(([status, count]) => stats[status] === count);
  });

/** A handler whose jobs run until the test releases them or their signal fires. */
export function holder() {
  const running = new Map();
  const started = [];
  let holding = true;
  return {
    /** The context of each attempt so far. */
    started,
    running: () => [...running.keys()].sort((a, b) => a - b),
    untilStarted: (count = 1) => until(() => started.length >= count),
    release: (id) => running.get(id)(),
    releaseAll() {
      holding = false;
      for (const open of running.values()) open();
    },
    async handle(_, job) {
      const { opened, open } = gate();
      started.push(job);
      running.set(job.id, open);
      try {
        if (holding) await Promise.race([opened, aborted(job.signal)]);
      } finally {
        running.delete(job.id);
      }
    },
  };
}

/** Proves that the worker has looked for work since now, by having it run a later job of the handler `probe`. */
export async function afterNextLook(queuety) {
  await queuety.result(await queuety.dispatch('probe').delay('60ms'));
}
