import { expect } from '@jest/globals';
import { queuetyMigrations } from '../../dist/esm/index.js';
import { onEngines } from '../support/database.js';
import { gate, sleep } from '../support/waiting.js';
import { clusterTest } from './support/cluster.js';

clusterTest(
  'six processes that boot at once on an empty database apply each migration once',
  async (cluster) => {
    const children = Array.from({ length: 6 }, () => cluster.spawn());
    await Promise.all(children.map((child) => child.call('loaded')));
    await Promise.all(children.map((child) => child.call('boot')));

    const { queuety, dataSource } = await cluster.connect({ options: { migrate: false } });
    const applied = await dataSource.query(`SELECT id FROM ${cluster.tables.tablePrefix}migrations ORDER BY id`);
    expect(applied.map(({ id }) => Number(id))).toEqual(queuetyMigrations().map((_, index) => index + 1));
    expect(await queuety.workers()).toHaveLength(6);
    await cluster.status(await queuety.dispatch('quick'), 'completed');
    expect(cluster.complaints()).toEqual([]);
  },
  { empty: true, alone: true },
);

clusterTest('each tick of a schedule makes one job, though one of three workers is killed', async (cluster) => {
  const { queuety, journal } = cluster;
  const schedule = { handler: 'quick', every: '400ms', overlap: 'allow', catchUp: 'all' };
  await cluster.workers(3, { worker: { lease: 2 } });
  await queuety.schedule('pulse', schedule);
  const { by } = await cluster.seen('start', {}, 4);
  await cluster.processes.find(({ name }) => name === by).kill();
  await cluster.seen('start', {}, 11);
  await queuety.unschedule('pulse');

  const { completed } = await cluster.drained();
  const tickOfJob = new Map(journal.read('start').map(({ id, scheduledFor }) => [id, scheduledFor]));
  const ticks = [...tickOfJob.values()].sort();
  expect(completed).toBeGreaterThanOrEqual(10);
  expect(ticks).toEqual(Array.from({ length: completed }, (_, index) => ticks[0] + index * 400));
});

onEngines('sqlite').describe('on sqlite', () => {
  for (const place of ['a file', 'memory']) {
    const body = async (cluster) => {
      const handler = gate();
      const { queuety, dataSource } = await cluster.connect(
        { url: place === 'memory' ? 'sqlite::memory:' : cluster.tables.url, options: { worker: {} } },
        { held: { handle: () => handler.opened } },
      );
      const id = await queuety.dispatch('held');
      await cluster.seen('start');
      const rolledBack = dataSource.transaction(async (manager) => {
        await manager.insert('Note', { text: 'undone' });
        handler.open('done');
        await sleep(2_000);
        throw new Error('The app changed its mind');
      });
      await expect(rolledBack).rejects.toThrow('The app changed its mind');

      expect(await cluster.status(id, 'completed')).toMatchObject({ attempts: 1, result: 'done' });
      expect(cluster.journal.read('start')).toHaveLength(1);
      expect(await cluster.notes()).toEqual([]);
      expect(cluster.complaints()).toEqual([]);
    };
    clusterTest(`the app's rollback in ${place} does not undo a job that ended meanwhile`, body, { empty: true });
  }

  for (const enableWAL of [false, true]) {
    clusterTest(
      `two busy processes never find the file locked ${enableWAL ? 'with' : 'without'} WAL`,
      async (cluster) => {
        const children = [];
        while (children.length < 2) children.push(await cluster.worker({ typeorm: { enableWAL } }));
        const produced = children.map((child) => child.call('produce', { handler: 'commit', count: 100, callers: 1 }));
        const ids = (await Promise.all(produced)).flat();

        expect(await cluster.drained()).toMatchObject({ completed: 200 });
        const notes = (await cluster.notes()).filter((text) => text !== 'produced');
        expect(notes.sort()).toEqual(ids.map(String).sort());
        expect(cluster.journal.read('start')).toHaveLength(200);
        expect(cluster.complaints()).toEqual([]);
      },
    );
  }
});
