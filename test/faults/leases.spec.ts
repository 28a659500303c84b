import { expect } from '@jest/globals';
import { onEngines, engine } from '../support/database.js';
import { clusterTest } from './support/cluster.js';

const worker = { lease: 2 };

for (const [handler, doing] of [
  ['wait', 'waits'],
  ['block', 'blocks the event loop'],
]) {
  clusterTest(`a job that ${doing} for five leases runs once`, async (cluster) => {
    await cluster.workers(2, { worker });
    const id = await cluster.queuety.dispatch(handler, { ms: 10_000 });
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
    expect(cluster.journal.read('start')).toHaveLength(1);
    expect(cluster.journal.read('signal')).toEqual([]);
  });
}

clusterTest("a process that stays blocked past one job's timeout loses all its jobs", async (cluster) => {
  const { queuety } = cluster;
  const [stuck, other] = [await cluster.worker({ worker }), cluster.spawn({ worker })];
  const neighbour = await queuety.dispatch('obey');
  await cluster.seen('start', { id: neighbour });
  const blocker = await queuety.dispatch('block', { ms: 600_000 }).timeout(1);
  await cluster.seen('start', { id: blocker });
  await other.call('boot');

  expect(await cluster.runnerOf(neighbour, 2)).toBe(other);
  await other.call('release', neighbour);
  for (const id of [neighbour, blocker])
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 2, errors: [{ name: 'WorkerLostError' }] });
  expect(stuck.exit).toBeUndefined();
});

clusterTest(
  'with keepalive off, a timeout is capped so that the job fails before its lease lapses',
  async (cluster) => {
    await cluster.workers(2, { worker: { lease: 5, keepalive: false } });
    const id = await cluster.queuety.dispatch('obey').timeout('1h').maxAttempts(1);
    expect(await cluster.status(id, 'buried')).toMatchObject({ attempts: 1, errors: [{ name: 'TimeoutError' }] });
    expect(cluster.journal.read('start')).toHaveLength(1);
  },
);

clusterTest('with keepalive off, nothing renews the lease of a blocked process', async (cluster) => {
  const setup = { worker: { lease: 3, keepalive: false } };
  await cluster.workers(2, setup);
  const id = await cluster.queuety.dispatch('block', { ms: 600_000 }).timeout(false);
  const job = await cluster.status(id, 'completed');
  expect(job).toMatchObject({ attempts: 2, errors: [{ name: 'WorkerLostError' }] });
  const [first, second] = cluster.journal.read('start');
  expect(second.claimedAt - first.claimedAt).toBeGreaterThan(2_000);
});

clusterTest("a handler's keepAlive that hangs or throws holds up no lease and no timeout", async (cluster) => {
  const { queuety, journal } = cluster;
  const [holder, other] = [await cluster.worker({ worker }), cluster.spawn({ worker })];
  const ids = [await queuety.dispatch('keep_alive_hangs'), await queuety.dispatch('keep_alive_throws')];
  const timed = await queuety.dispatch('keep_alive_hangs').timeout(2).maxAttempts(1);
  await cluster.seen('start', {}, 3);
  await other.call('boot');

  expect(await cluster.status(timed, 'buried')).toMatchObject({ errors: [{ name: 'TimeoutError' }] });
  const callsSoFar = journal.read('keepAlive', { handler: 'keep_alive_throws' }).length;
  // Six calls make a lease.
  await cluster.seen('keepAlive', { handler: 'keep_alive_throws' }, callsSoFar + 9);
  for (const id of ids) {
    await holder.call('release', id);
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
  }
  expect(journal.read('keepAlive', { handler: 'keep_alive_hangs' })).toHaveLength(1);
  expect(journal.read('keepAliveAborted')).toHaveLength(1);
});

onEngines('postgres', 'mysql').describe(`on ${engine}`, () => {
  clusterTest("jobs that use up the app's connection pool keep their lease", async (cluster) => {
    const [, idle] = [await cluster.worker({ worker, typeorm: { poolSize: 2 } }), cluster.spawn({ worker })];
    const ids = await cluster.queuety.batch(Array(2).fill({ handler: 'hold_connection', payload: { ms: 8_000 } }));
    await cluster.seen('start', {}, 2);
    await idle.call('boot');
    for (const id of ids) expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, errors: [] });
    expect(cluster.journal.read('start')).toHaveLength(2);
  });
});
