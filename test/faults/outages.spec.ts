import { expect } from '@jest/globals';
import { engine, onEngines } from '../support/database.js';
import { sleep, until } from '../support/waiting.js';
import { clusterTest } from './support/cluster.js';

/** The reply that says that a claim of the marked job is committed. On PostgreSQL a plain claim is one statement. */
const isClaimReply = ({ request, replies }) =>
  replies.includes('a marked payload') && (engine === 'postgres' || request.includes('COMMIT'));

onEngines('postgres', 'mysql').describe(`on ${engine}`, () => {
  clusterTest('an outage as a job returns loses nothing, and is logged once with its recovery', async (cluster) => {
    const { queuety, journal } = cluster;
    const proxy = await cluster.proxy();
    const worker = await cluster.worker({ url: proxy.url });
    const id = await queuety.dispatch('hold');
    await cluster.seen('start');
    proxy.cut();
    await worker.call('release', id);
    await queuety.batch(Array(20).fill({ handler: 'quick' }));
    await sleep(2_000);
    expect(await worker.call('health')).toMatchObject({ healthy: false, database: 'down', worker: 'failing' });
    proxy.restore();

    expect(await cluster.drained()).toMatchObject({ completed: 21 });
    expect(await queuety.find(id)).toMatchObject({ attempts: 1, errors: [], result: worker.name });
    expect(journal.read('start')).toHaveLength(21);
    expect(await worker.call('health')).toMatchObject({ healthy: true });
    expect(journal.read('log', { by: worker.name })).toMatchObject([
      { level: 'error', message: expect.stringContaining('unreachable') },
      { level: 'log', message: expect.stringContaining('reachable again') },
    ]);
  });

  clusterTest('an outage of two leases for all workers costs none of them its jobs', async (cluster) => {
    const proxy = await cluster.proxy();
    await cluster.workers(2, { url: proxy.url, worker: { lease: 3, keepalive: 1.5, concurrency: 1 } });
    const ids = await cluster.queuety.batch(Array(2).fill({ handler: 'obey' }));
    await cluster.seen('start', {}, 2);
    proxy.cut();
    await sleep(6_000);
    expect(await cluster.queuety.workers()).toEqual([]);
    proxy.restore();

    await until(async () => (await cluster.queuety.workers()).length === 2);
    for (const id of ids) {
      await (await cluster.runnerOf(id)).call('release', id);
      expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
    }
    expect(cluster.journal.read('log', { level: 'error' })).toHaveLength(2);
  });

  clusterTest('connections that go silent are noticed and replaced, and the app still closes', async (cluster) => {
    const proxy = await cluster.proxy();
    const worker = await cluster.worker({ url: proxy.url, worker: { lease: 6 } });
    const id = await cluster.queuety.dispatch('hold');
    await cluster.seen('start');
    expect(await worker.call('health')).toMatchObject({ healthy: true });

    proxy.swallow();
    expect(await worker.call('health')).toMatchObject({ healthy: false, error: expect.stringContaining('answer') });
    await worker.call('release', id);
    await cluster.queuety.batch(Array(5).fill({ handler: 'quick' }));
    expect(await cluster.drained()).toMatchObject({ completed: 6 });
    expect(cluster.journal.read('start')).toHaveLength(6);
    await until(async () => (await worker.call('health')).healthy);

    proxy.swallow();
    let isClosed = false;
    worker.call('close').then(
      () => (isClosed = true),
      () => undefined,
    );
    await until(() => isClosed, { timeoutMs: 45_000 });
  });

  clusterTest('a job whose claim got no reply is handed back with no attempt spent', async (cluster) => {
    const proxy = await cluster.proxy();
    // The lease is too long to be what frees the job.
    await cluster.worker({ url: proxy.url, worker: { lease: '1h', keepalive: 1 } });
    const cutting = proxy.beforeReply(isClaimReply, () => proxy.cut());
    const id = await cluster.queuety.dispatch('quick', 'a marked payload').maxAttempts(1);
    await cutting;
    await cluster.status(id, 'processing');
    expect(cluster.journal.read('start')).toEqual([]);

    proxy.restore();
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
    expect(cluster.journal.read('start')).toHaveLength(1);
  });

  clusterTest('a commit() that got no reply is not made again', async (cluster) => {
    const proxy = await cluster.proxy();
    const worker = await cluster.worker({ url: proxy.url });
    const id = await cluster.queuety.dispatch('hold').maxAttempts(1);
    await cluster.seen('start');
    const cutting = proxy.beforeReply(
      ({ request }) => request.includes('COMMIT') && !request.includes('COMMITTED'),
      () => proxy.cut(),
    );
    await worker.call('release', id, 'commit');
    await cutting;
    proxy.restore();
    await cluster.seen('end');
    await worker.call('close');

    expect(await cluster.queuety.find(id)).toMatchObject({ status: 'completed', attempts: 1, errors: [] });
    expect(await cluster.notes()).toEqual([worker.name]);
    expect(cluster.journal.read('failed')).toEqual([]);
  });

  clusterTest('a worker that is cut off past its lease stops the job that another has taken', async (cluster) => {
    const proxy = await cluster.proxy();
    const worker = { lease: 2 };
    const [isolated, heir] = [await cluster.worker({ url: proxy.url, worker }), cluster.spawn({ worker })];
    const id = await cluster.queuety.dispatch('obey');
    await cluster.seen('start');
    proxy.cut();
    await heir.call('boot');
    expect(await cluster.runnerOf(id, 2)).toBe(heir);

    proxy.restore();
    expect(await cluster.seen('signal')).toMatchObject({ by: isolated.name, reason: 'LeaseLostError' });
    await heir.call('release', id);
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 2, result: heir.name });
  });
});

onEngines('postgres').describe('on postgres', () => {
  const fields = 'SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0';
  const shutdownNotice = Buffer.from(`E\0\0\0${String.fromCharCode(fields.length + 4)}${fields}`);

  clusterTest('a server that shuts down as connections open does not end the process', async (cluster) => {
    const proxy = await cluster.proxy();
    const worker = await cluster.worker({ url: proxy.url });
    const id = await cluster.queuety.dispatch('hold').backoff([0]);
    await cluster.seen('start');
    let isShuttingDown = true;
    const dismissNext = () =>
      proxy.beforeReply(
        ({ replies }) => isShuttingDown && replies.includes('server_version\0'),
        (connection) => {
          connection.lastWords = shutdownNotice;
          dismissNext();
        },
      );
    dismissNext();
    proxy.cut();
    proxy.restore();

    // First the queue's own connections meet it, and then the app's.
    expect(await worker.call('health')).toMatchObject({ healthy: false });
    await cluster.seen('log', { level: 'error' });
    await worker.call('release', id, 'commit');
    expect(await cluster.seen('end')).toHaveProperty('error');
    isShuttingDown = false;
    await cluster.seen('start', { id }, 2);
    await worker.call('release', id, 'commit');
    await cluster.status(id, 'completed');
    expect(await cluster.notes()).toEqual([worker.name]);
  });
});

onEngines('sqlite').describe('on sqlite', () => {
  clusterTest('a file that is locked for two leases costs no worker its jobs', async (cluster) => {
    const { queuety, dataSource } = cluster;
    await cluster.workers(2, { worker: { lease: 3, keepalive: 1.5, concurrency: 1 } });
    const ids = await queuety.batch(Array(2).fill({ handler: 'obey' }));
    await cluster.seen('start', {}, 2);
    await dataSource.transaction(async (manager) => {
      await manager.insert('Note', { text: 'holds the lock' });
      await sleep(6_000);
    });

    await until(async () => (await queuety.workers()).length === 2);
    for (const id of ids) {
      await (await cluster.runnerOf(id)).call('release', id);
      expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
    }
  });
});
