import { expect } from '@jest/globals';
import { engine, onEngines } from '../support/database.js';
import { until } from '../support/waiting.js';
import { clusterTest } from './support/cluster.js';

for (const [limit, limitOf] of Object.entries({
  concurrency: (tenant) => ({ concurrencyGroup: tenant, concurrencyLimit: 1 }),
  rate: (tenant) => ({ rateLimitKey: tenant, rateLimit: [1, '1h'] }),
})) {
  const name = `50,000 jobs that wait for one tenant's ${limit} limit do not hold up another tenant`;
  const body = async (cluster) => {
    const { queuety, journal } = cluster;
    // With the handler's config at hand, jobs are stored behind their gates, and no worker has to place them first.
    queuety.register('obey', () => undefined);
    await queuety.batch(Array(50_000).fill({ handler: 'obey', ...limitOf('a') }));
    await cluster.workers(2);
    await cluster.seen('start');
    const [id] = await queuety.batch([{ handler: 'obey', ...limitOf('b') }]);

    const job = await cluster.status(id, 'processing');
    // It takes one poll. The bound leaves room for a loaded machine.
    expect(job.startedAt - job.createdAt).toBeLessThan(5_000);
    await cluster.seen('start', { id });
    expect(journal.read('start')).toHaveLength(2);
    expect(await queuety.stats()).toMatchObject({ pending: 49_999, processing: 2 });
  };
  clusterTest(name, body, { alone: true });
}

onEngines('mysql').describe(`on ${engine}`, () => {
  const body = async (cluster) => {
    const { journal } = cluster;
    const options = { retention: { completed: '500ms' } };
    const [, producers] = await Promise.all([
      cluster.workers(8, { options }),
      cluster.workers(4, { worker: false, typeorm: { poolSize: 2 } }),
    ]);
    const produced = producers.map((producer) =>
      producer.call('produce', { handler: 'quick', count: 1_250, callers: 4 }),
    );
    const ids = (await Promise.all(produced)).flat();
    await cluster.drained();
    await until(async () => (await cluster.queuety.stats()).completed === 0);

    const starts = journal.read('start');
    expect(new Set(ids).size).toBe(5_000);
    expect(starts.map(({ id }) => id).sort()).toEqual(ids.sort());
    expect(starts.filter(({ attempt }) => attempt > 1)).toEqual([]);
    expect(cluster.complaints()).toEqual([]);
  };
  clusterTest('eight workers, four producers and pruning let no deadlock show', body, { alone: true });
});
