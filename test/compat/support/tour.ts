import { Injectable } from '@nestjs/common';
import { expect } from '@jest/globals';
import { until, untilStatus } from '../../support/waiting.js';

@Injectable()
class BatchEnded {
  readonly batches: unknown[] = [];

  handle(batch) {
    this.batches.push(batch);
  }
}

/** What to boot an app with, for `takeTour`. */
export const tourApp = {
  options: { worker: { pollInterval: 0.1 } },
  providers: [BatchEnded],
  handlers: {
    echo: (payload) => payload,
    committing: (payload, job) => job.commit(() => payload),
    limited: [(payload) => payload, { concurrencyLimit: 1, rateLimit: [100, 1] }],
    flaky: (_, job) => (job.attempt === 1 ? Promise.reject(new Error('Not yet')) : 'recovered'),
    tick: () => undefined,
  },
};

/** Uses each kind of storage operation, and reads back at once what it has written. */
export async function takeTour({ app, queuety, dataSource }) {
  const resultOf = async (id) => queuety.result(await id, { timeout: 30 });
  const items = (handler, count) => Array.from({ length: count }, (_, payload) => ({ handler, payload }));

  await queuety.pause('held');
  expect(await queuety.isPaused('held')).toBe(true);
  const held = await queuety.dispatch('echo', "it's wörld 🌍").onQueue('held').unique();
  expect(await queuety.dispatch('echo', "it's wörld 🌍").onQueue('held').unique()).toBe(held);
  expect(await queuety.list({ queue: 'held' })).toMatchObject([{ id: held, status: 'pending' }]);
  const child = await queuety.dispatch('echo', 'child').after(held);
  expect(await queuety.find(child)).toMatchObject({ waitingFor: 'dependency' });
  await queuety.resume('held');
  expect([await resultOf(held), await resultOf(child)]).toEqual(["it's wörld 🌍", 'child']);

  const rolledBack = dataSource.transaction(async (manager) => {
    await queuety.dispatch('echo', 'lost').using(manager);
    throw new Error('Roll back');
  });
  await expect(rolledBack).rejects.toThrow('Roll back');
  expect(await resultOf(dataSource.transaction((manager) => queuety.dispatch('committing', 7).using(manager)))).toBe(7);

  const flaky = await queuety.dispatch('flaky').maxAttempts(1);
  await untilStatus(queuety, flaky, 'buried');
  expect(await queuety.retry(flaky)).toBe(true);
  expect(await resultOf(flaky)).toBe('recovered');
  expect(await queuety.cancel(await queuety.dispatch('echo').delay('1h'))).toBe(true);

  await queuety.batch(items('echo', 200));
  const batch = await queuety.createBatch(items('limited', 5)).onSuccess(BatchEnded);
  await until(() => app.get(BatchEnded).batches.length > 0);
  expect(await queuety.findBatch(batch.id)).toMatchObject({ total: 5, completed: 5 });
  await until(async () => (await queuety.stats()).completed === 209);
  expect(await queuety.stats()).toMatchObject({ pending: 0, processing: 0, buried: 0, cancelled: 1, unhandled: [] });
  expect(await queuety.purge({ status: 'cancelled' })).toBe(1);

  await queuety.schedule('often', { handler: 'tick', every: 0.2 });
  expect(await queuety.schedules()).toMatchObject([{ name: 'often' }]);
  await until(async () => (await queuety.list({ handler: 'tick', status: 'completed' })).length > 0);
  expect(await queuety.unschedule('often')).toBe(true);

  expect(await queuety.workers()).toHaveLength(1);
  expect(await queuety.health()).toMatchObject({ healthy: true });
}

export const problemsIn = (logs) => logs.filter((line) => /^(warn|error)/.test(line) && !line.includes('Not yet'));
