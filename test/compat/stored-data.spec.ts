import { readdirSync, readFileSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { describe, expect, test } from '@jest/globals';
import { MIGRATIONS } from '../../lib/store/migrations/migrate.js';
import { boot } from '../support/app.js';
import { createDatabase, engine, optionsFor, withDataSource } from '../support/database.js';
import { until } from '../support/waiting.js';

// Each dump is what one version of the schema left behind. stored-data/populate.js says what is in it.

const folder = new URL('stored-data/dumps/', import.meta.url);
const dumps = readdirSync(folder).filter((name) => name.endsWith(`.${engine}.sql`));

@Injectable()
class BatchFinished {
  readonly calls: unknown[] = [];

  handle(batch, payload) {
    this.calls.push({ batch, payload });
  }
}

async function open(dump) {
  const sql = readFileSync(new URL(dump, folder), 'utf8');
  const url = await createDatabase();
  await withDataSource({ ...optionsFor(url), multipleStatements: true }, (dataSource) =>
    engine === 'sqlite' ? dataSource.driver.databaseConnection.exec(`BEGIN; ${sql} COMMIT`) : dataSource.query(sql),
  );
  const ran = [];
  const note = ({ label }, job) => {
    ran.push(label);
    return job.lastProgress;
  };
  const { app, queuety, worker } = await boot({
    tables: { url, tablePrefix: 'queuety_' },
    options: { retention: { completed: false, cancelled: false } },
    providers: [BatchFinished],
    handlers: { step: note, fail: note, hold: note, elsewhere: [note, { queue: 'other' }] },
  });
  const jobs = async () =>
    Object.fromEntries((await queuety.list({ limit: 100 })).map((job) => [job.payload.label, job]));
  return { queuety, worker, ran, jobs, calls: app.get(BatchFinished).calls };
}

test('the current version of the schema has a dump (npm run fixtures makes it)', () => {
  expect(dumps).toContain(`v${MIGRATIONS.length}.${engine}.sql`);
});

describe.each(dumps)('%s', (dump) => {
  test('reads as it was written', async () => {
    const { queuety, jobs } = await open(dump);
    const stored = await jobs();
    const values = { at: new Date(0), big: 2n ** 70n, map: new Map([[1, 2]]), text: 'it\'s \\ "wörld" 🌍 \0' };
    const errors = [{ attempt: 1, name: 'RangeError', message: 'Out of stock' }];

    expect(await queuety.stats()).toMatchObject({ pending: 11, processing: 1, completed: 3, buried: 1, cancelled: 1 });
    expect(stored).toMatchObject({
      completed: { status: 'completed', payload: { values }, result: { values } },
      buried: { status: 'buried', errors },
      'behind buried': { status: 'pending', waitingFor: 'dependency', dependsOn: [stored.buried.id] },
      retrying: { status: 'pending', attempts: 1, errors },
      cancelled: { status: 'cancelled' },
      processing: { status: 'processing', attempts: 1, progress: { done: 40 } },
      delayed: { status: 'pending', waitingFor: 'delay' },
      urgent: { status: 'pending', queue: 'idle', priority: 3 },
    });
    expect(await queuety.findBatch(stored['member done'].batchId)).toMatchObject({
      name: 'import',
      completed: 1,
      pending: 1,
    });
    expect(await queuety.schedules()).toMatchObject([{ name: 'hourly', handler: 'step', everyMs: 3_600_000 }]);
    expect(await queuety.isPaused('paused')).toBe(true);
    expect(await queuety.dispatch('step', { label: 'unique' })).toBeGreaterThan(stored.unresolved.id);
    expect(await queuety.dispatch('step', { label: 'unique' }).unique()).toBe(stored.unique.id);
  });

  test('can be worked', async () => {
    const { queuety, worker, ran, jobs, calls } = await open(dump);
    const ranBefore = (first, second) => ran.indexOf(first) < ran.indexOf(second);

    expect(await queuety.recover()).toBe(1);
    await worker.start({ concurrency: 1 });
    const due = [
      'retrying',
      'processing',
      'behind processing',
      'same group',
      'low',
      'urgent',
      'unique',
      'unresolved',
      'tick',
    ];
    await until(() => ran.length >= due.length);
    await worker.stop();
    await worker.flush();
    expect(ran.toSorted()).toEqual(due.toSorted());
    expect([ranBefore('urgent', 'low'), ranBefore('processing', 'behind processing')]).toEqual([true, true]);

    await queuety.resume('paused');
    expect(await queuety.retryBuried()).toBe(1);
    await worker.flush();
    expect(ran.slice(due.length).sort()).toEqual(['behind buried', 'buried', 'member paused']);
    expect(calls).toMatchObject([{ batch: { total: 2, completed: 2 }, payload: 'from the dump' }]);
    expect(await jobs()).toMatchObject({
      processing: { status: 'completed', attempts: 2, result: { done: 40 }, errors: [{ name: 'WorkerLostError' }] },
      unresolved: { status: 'completed', queue: 'other' },
      'over rate': { status: 'pending', waitingFor: 'limit' },
      delayed: { status: 'pending' },
    });
    expect(await queuety.stats()).toMatchObject({ pending: 2, processing: 0, completed: 15, buried: 0, cancelled: 1 });
  });
});
