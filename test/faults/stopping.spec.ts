import { expect } from '@jest/globals';
import { engine } from '../support/database.js';
import { sleep, until } from '../support/waiting.js';
import { clusterTest } from './support/cluster.js';

clusterTest('a timeout fails the attempt whether the handler stops, returns late or never returns', async (cluster) => {
  const { queuety, journal } = cluster;
  await cluster.worker({ worker: { concurrency: 4, abortGrace: 4 } });
  const timed = { timeout: 1, maxAttempts: 1 };
  const ids = await queuety.batch([
    { handler: 'obey', ...timed },
    { handler: 'wait', payload: { ms: 3_000 }, ...timed },
    { handler: 'hang', ...timed },
  ]);
  await cluster.seen('signal', {}, 3);
  await cluster.status(await queuety.dispatch('quick'), 'completed');

  for (const id of ids) {
    const job = await cluster.status(id, 'buried');
    expect(job).toMatchObject({ attempts: 1, result: null, errors: [{ name: 'TimeoutError' }] });
  }
  expect(journal.read('signal')).toMatchObject(Array(3).fill({ reason: 'TimeoutError' }));
  const abandoned = journal.read('log').filter(({ message }) => message.includes('abandoned'));
  expect(abandoned).toMatchObject([{ message: expect.stringContaining(`Job ${ids[2]} `) }]);
  // Every slot is free again, the abandoned handler's too.
  await queuety.batch(Array(4).fill({ handler: 'obey' }));
  await cluster.seen('start', {}, 8);
});

for (const reverseImports of [false, true]) {
  const order = reverseImports ? 'last' : 'first';
  clusterTest(`SIGTERM lets a job save and dispatch, with TypeORM imported ${order}`, async (cluster) => {
    const { queuety, journal } = cluster;
    const worker = await cluster.worker({ reverseImports });
    const id = await queuety.dispatch('save_and_dispatch');
    await cluster.seen('start');
    worker.signal('SIGTERM');
    // The process has taken the signal by the time that it has answered twice.
    await worker.call('loaded');
    await worker.call('loaded');
    const late = await queuety.dispatch('quick');
    await sleep(500);
    await worker.call('release', id);
    await until(() => worker.exit);

    const job = await queuety.find(id);
    expect(job).toMatchObject({ status: 'completed', attempts: 1 });
    expect(await cluster.notes()).toEqual(['saved']);
    for (const unclaimed of [job.result, late])
      expect(await queuety.find(unclaimed)).toMatchObject({ status: 'pending', attempts: 0 });
    expect(journal.read(undefined, { by: worker.name }).map(({ event }) => event)).toEqual([
      'start',
      'end',
      'destroyed',
    ]);
    expect(await queuety.workers()).toEqual([]);
  });
}

clusterTest('SIGTERM hands back a job that outlasts the grace, with its only attempt unspent', async (cluster) => {
  const [first, next] = [await cluster.worker({ worker: { shutdownGrace: 1 } }), cluster.spawn()];
  const id = await cluster.queuety.dispatch('obey').maxAttempts(1);
  await cluster.seen('start');
  const signalledAt = Date.now();
  first.signal('SIGTERM');
  await until(() => first.exit);

  const [signal] = cluster.journal.read('signal');
  expect(signal.reason).toBe('ShutdownError');
  expect(signal.at - signalledAt).toBeGreaterThan(900);
  expect(await cluster.queuety.find(id)).toMatchObject({
    status: 'pending',
    attempts: 0,
    waitingFor: null,
    errors: [],
  });
  await next.call('boot');
  await cluster.seen('start', { by: next.name });
  await next.call('release', id);
  expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, result: next.name });
});

clusterTest('a cancel reaches a job in another process with no notification', async (cluster) => {
  const { queuety, journal } = cluster;
  const proxy = engine === 'postgres' ? await cluster.proxy() : undefined;
  const url = proxy?.url ?? cluster.tables.url;
  const deafened = proxy?.beforeReply(
    ({ request }) => request.includes('LISTEN'),
    (connection) => connection.swallow(),
  );
  const worker = await cluster.worker({ url, worker: { lease: '1h', keepalive: 0.5 } });
  await deafened;
  const id = await queuety.dispatch('obey');
  await cluster.seen('start');
  expect(await queuety.cancel(id)).toBe(true);

  expect(await cluster.seen('signal')).toMatchObject({ id, by: worker.name, reason: 'JobCancelledError' });
  expect(await cluster.status(id, 'cancelled')).toMatchObject({ attempts: 1, errors: [] });
  await cluster.status(await queuety.dispatch('quick'), 'completed');
  expect(journal.read('start', { id })).toHaveLength(1);
  expect(journal.read('failed')).toEqual([]);
});
