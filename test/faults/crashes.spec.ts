import { expect } from '@jest/globals';
import { until } from '../support/waiting.js';
import { clusterTest } from './support/cluster.js';

/** Starts a new worker whenever the last has died, until `isDone`. */
async function supervise(cluster, setup, isDone) {
  let child;
  await until(
    () => {
      if (!child || child.exit) {
        child = cluster.spawn(setup);
        // A job may kill it before it can answer.
        child.call('boot').catch(() => undefined);
      }
      return isDone();
    },
    { timeoutMs: 90_000 },
  );
}

clusterTest('a job that always kills its process is buried, and its neighbours complete', async (cluster) => {
  const { queuety, journal } = cluster;
  const ordinary = Array(10).fill({ handler: 'wait', payload: { ms: 50 } });
  const ids = await queuety.batch([...ordinary.slice(5), { handler: 'crash' }, ...ordinary, ...ordinary.slice(5)]);
  const poison = ids[5];
  await supervise(cluster, { worker: { lease: 2 } }, () => journal.read('failed').length > 0);

  expect(await cluster.drained()).toMatchObject({ completed: 20, buried: 1 });
  expect(await queuety.find(poison)).toMatchObject({
    status: 'buried',
    attempts: 3,
    errors: Array(3).fill({ name: 'WorkerLostError' }),
  });
  expect(journal.read('start', { id: poison })).toHaveLength(3);
  expect(journal.read('failed')).toMatchObject([{ id: poison, error: 'WorkerLostError' }]);
});

clusterTest("a killed worker's job starts elsewhere once its lease lapses, whatever its timeout", async (cluster) => {
  await cluster.workers(2, { worker: { lease: 3 } });
  const id = await cluster.queuety.dispatch('obey').timeout('1h');
  const first = await cluster.runnerOf(id);
  await first.kill();
  const killedAt = Date.now();

  const second = await cluster.runnerOf(id, 2);
  // Far below the default lease and the first backoff, with room for a loaded machine.
  expect(Date.now() - killedAt).toBeLessThan(15_000);
  await second.call('release', id);
  expect(await cluster.status(id, 'completed')).toMatchObject({
    attempts: 2,
    result: second.name,
    errors: [{ attempt: 1, name: 'WorkerLostError', message: expect.stringContaining(`process ${first.pid}`) }],
  });
  expect((await cluster.queuety.workers()).map(({ pid }) => pid)).toEqual([second.pid]);
});

clusterTest('failed() runs again when its process dies in it', async (cluster) => {
  const id = await cluster.queuety.dispatch('crash_in_failed').maxAttempts(1);
  await supervise(cluster, { worker: { lease: 2 } }, () => cluster.journal.read('failed').length === 2);
  expect(cluster.journal.read('failed')).toMatchObject([
    { id, error: 'RangeError', by: 'process 1' },
    { id, error: 'RangeError', by: 'process 2' },
  ]);
  expect(cluster.journal.read('start')).toHaveLength(1);
  await cluster.drained();
  expect(await cluster.queuety.find(id)).toMatchObject({ status: 'buried', attempts: 1 });
});

clusterTest('failed() runs for a job that was buried while no worker was alive', async (cluster) => {
  const { queuety } = cluster;
  const doomed = await cluster.worker({ worker: { lease: 2 } });
  const id = await queuety.dispatch('crash').maxAttempts(1);
  await doomed.exited;
  await until(async () => (await queuety.recover()) === 1);
  expect(await queuety.find(id)).toMatchObject({ status: 'buried' });

  const next = await cluster.worker();
  expect(await cluster.seen('failed')).toMatchObject({ id, error: 'WorkerLostError', by: next.name });
});

clusterTest('a write in commit() is undone by a crash, and made once by the next attempt', async (cluster) => {
  const setup = { worker: { lease: 2 } };
  const [first, second] = [await cluster.worker(setup), cluster.spawn(setup)];
  const id = await cluster.queuety.dispatch('hold_in_commit');
  await cluster.seen('written');
  await first.kill();
  await second.call('boot');
  await cluster.seen('written', { by: second.name });
  await second.call('release', id);
  expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 2, result: second.name });
  expect(await cluster.notes()).toEqual([second.name]);
});
