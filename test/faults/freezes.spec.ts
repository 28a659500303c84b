import { expect } from '@jest/globals';
import { engine, onEngines } from '../support/database.js';
import { clusterTest } from './support/cluster.js';

const worker = { lease: 2 };

for (const ending of ['return', 'throw', 'commit']) {
  clusterTest(`a worker that wakes after losing its job changes nothing with a ${ending}`, async (cluster) => {
    const { queuety, journal } = cluster;
    await cluster.workers(2, { worker });
    // With two attempts, a late failure that counted would bury the job.
    const id = await queuety.dispatch('hold').maxAttempts(2);
    const frozen = await cluster.runnerOf(id);
    await frozen.call('freeze');
    const heir = await cluster.runnerOf(id, 2);

    // Sent first, so that the handler ends before its worker can learn of the loss.
    const releasing = frozen.call('release', id, ending);
    frozen.signal('SIGCONT');
    await releasing;
    const end = await cluster.seen('end', { by: frozen.name });
    expect(end.error).toBe({ throw: 'Error', commit: 'LeaseLostError' }[ending]);
    // A worker has written all that it ever will once it has closed.
    await frozen.call('close');
    expect(await queuety.find(id)).toMatchObject({ status: 'processing', attempts: 2 });

    await heir.call('release', id, 'commit');
    expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 2, errors: [{ name: 'WorkerLostError' }] });
    expect(await cluster.notes()).toEqual([heir.name]);
    expect(journal.read('failed')).toEqual([]);
  });
}

clusterTest('a worker that wakes after losing its job fires the signal, and carries on', async (cluster) => {
  await cluster.workers(2, { worker });
  const id = await cluster.queuety.dispatch('obey');
  const frozen = await cluster.runnerOf(id);
  await frozen.call('freeze');
  const heir = await cluster.runnerOf(id, 2);
  await heir.call('release', id);
  await cluster.status(id, 'completed');
  await heir.call('close');

  frozen.signal('SIGCONT');
  expect(await cluster.seen('signal')).toMatchObject({ id, by: frozen.name, reason: 'LeaseLostError' });
  const next = await cluster.queuety.dispatch('quick');
  expect(await cluster.status(next, 'completed')).toMatchObject({ result: frozen.name });
  expect(await cluster.queuety.find(id)).toMatchObject({ status: 'completed', attempts: 2, result: heir.name });
  expect(cluster.journal.read('failed')).toEqual([]);
});

// On SQLite a process that is frozen in a transaction holds the whole file, and nothing can take it away.
onEngines('postgres', 'mysql').describe(`on ${engine}`, () => {
  const inGroup = (handler) => ({ handler, concurrencyGroup: 'one', concurrencyLimit: 1 });

  for (const [doing, statement] of Object.entries({
    'claims a limited job': /locks[^]*FOR UPDATE/,
    'writes an outcome': /INSERT INTO \S*history/,
  })) {
    clusterTest(`a worker that freezes while it ${doing} loses its locks`, async (cluster) => {
      const proxy = await cluster.proxy();
      const [frozen, other] = [await cluster.worker({ worker, url: proxy.url }), cluster.spawn({ worker })];
      const freezing = proxy.beforeReply(
        ({ request }) => statement.test(request),
        () => frozen.signal('SIGSTOP'),
      );
      const ids = await cluster.queuety.batch([inGroup('quick'), inGroup('quick')]);
      await freezing;
      await other.call('boot');
      for (const id of ids) expect(await cluster.status(id, 'completed')).toMatchObject({ result: other.name });

      frozen.signal('SIGCONT');
      await other.call('close');
      const next = await cluster.queuety.dispatch('quick');
      expect(await cluster.status(next, 'completed')).toMatchObject({ result: frozen.name });
      expect(await cluster.drained()).toMatchObject({ completed: 3 });
    });
  }

  clusterTest('a worker that freezes at the end of commit() loses its job and its limit', async (cluster) => {
    const [frozen, other] = [await cluster.worker({ worker }), cluster.spawn({ worker })];
    await frozen.call('freezeBeforeCommit');
    const ids = await cluster.queuety.batch([inGroup('commit'), inGroup('commit')]);
    await cluster.seen('frozen');
    await other.call('boot');
    for (const id of ids) await cluster.status(id, 'completed');

    frozen.signal('SIGCONT');
    expect(await cluster.seen('end', { by: frozen.name })).toHaveProperty('error');
    expect((await cluster.notes()).sort()).toEqual(ids.map(String));
  });

  clusterTest('a worker that freezes during a claim does not start the job after losing it', async (cluster) => {
    const proxy = await cluster.proxy();
    const [frozen, heir] = [await cluster.worker({ worker, url: proxy.url }), cluster.spawn({ worker })];
    const freezing = proxy.beforeReply(
      ({ request, replies }) => replies.includes('a marked payload') && request.includes('COMMIT'),
      () => frozen.signal('SIGSTOP'),
    );
    const id = await cluster.queuety.dispatch('obey', 'a marked payload').concurrencyGroup('one', 1);
    await freezing;
    await heir.call('boot');
    expect(await cluster.runnerOf(id)).toBe(heir);

    frozen.signal('SIGCONT');
    await cluster.seen('log', { by: frozen.name, level: 'warn' });
    await frozen.call('close');
    expect(cluster.journal.read('start')).toMatchObject([{ by: heir.name }]);
  });
});
