import { createRequire } from 'node:module';
import { describe, expect, jest, test } from '@jest/globals';
import { getDataSourceToken } from '@nestjs/typeorm';
import { onEngines } from '../support/database.js';
import { afterNextLook, brisk, fail, items, succeed } from '../support/jobs.js';
import { bootWithOrders } from '../support/orders.js';
import { gate, sleep, untilStatus } from '../support/waiting.js';

// These packages require() Nest, which is ESM. Node can do that and jest cannot, so it is handed the real modules.
for (const name of [
  'common',
  'core',
  'core/injector/injector',
  'core/errors/exceptions/unknown-dependencies.exception',
]) {
  const real = await import(`@nestjs/${name}`);
  jest.doMock(`@nestjs/${name}`, () => real);
}
const load = createRequire(import.meta.url);
const { ClsModule } = load('nestjs-cls');
const { ClsPluginTransactional, TransactionHost } = load('@nestjs-cls/transactional');
const { TransactionalAdapterTypeOrm } = load('@nestjs-cls/transactional-adapter-typeorm');
const {
  addTransactionalDataSource,
  deleteDataSourceByName,
  initializeTransactionalContext,
  runInTransaction,
  StorageDriver,
} = load('typeorm-transactional');

initializeTransactionalContext({ storageDriver: StorageDriver.ASYNC_LOCAL_STORAGE });

async function withNestjsCls({ options = {}, ...rest }) {
  const adapter = new TransactionalAdapterTypeOrm({ dataSourceToken: getDataSourceToken() });
  const booted = await bootWithOrders({
    ...rest,
    imports: [ClsModule.forRoot({ global: true, plugins: [new ClsPluginTransactional({ adapter })] })],
    options: { ...options, transaction: () => host.tx },
  });
  const host = booted.app.get(TransactionHost);
  return { ...booted, transactional: (work) => host.withTransaction(work), manager: () => host.tx };
}

async function withTypeormTransactional(options) {
  const booted = await bootWithOrders(options);
  deleteDataSourceByName('default');
  addTransactionalDataSource(booted.dataSource);
  return { ...booted, transactional: runInTransaction, manager: () => booted.dataSource.manager };
}

describe.each([
  ['nestjs-cls', withNestjsCls],
  ['typeorm-transactional', withTypeormTransactional],
])('under %s', (_, bootApp) => {
  test('a job starts after the commit, with no poll', async () => {
    const seen = [];
    const { queuety, transactional, manager, orders } = await bootApp({
      handlers: { confirm: async () => void seen.push(await orders()) },
      options: { worker: { pollInterval: '1h' } },
    });
    const id = await transactional(async () => {
      await manager().insert('Order', { name: 'book' });
      const id = await queuety.dispatch('confirm');
      await sleep(300);
      expect(seen).toEqual([]);
      return id;
    });
    await queuety.result(id, { timeout: 20 });
    expect(seen).toEqual([['book']]);
  });

  test('no kind of dispatch survives a rollback', async () => {
    const { queuety, transactional, manager, orders } = await bootApp({
      handlers: { probe: succeed },
      options: { worker: brisk },
    });
    const saving = transactional(async () => {
      await manager().insert('Order', { name: 'book' });
      await queuety.dispatch('probe');
      await queuety.batch(items('probe', 2));
      await queuety.chain(items('probe', 2));
      await queuety.createBatch(items('probe', 2));
      await sleep(120);
      fail();
    });
    await expect(saving).rejects.toThrow('boom');
    await afterNextLook(queuety);
    expect([await queuety.stats(), await orders()]).toMatchObject([{ pending: 0, completed: 1 }, []]);
  });

  test('using(null) stays out of the transaction', async () => {
    const { queuety, transactional } = await bootApp({});
    let sending;
    const saving = transactional(async () => {
      sending = queuety.dispatch('audit').using(null).id();
      await sleep(50);
      fail();
    });
    await expect(saving).rejects.toThrow('boom');
    expect(await queuety.find(await sending)).toMatchObject({ handler: 'audit' });
  });

  test('a dispatch after the transaction has ended, from code that it started, is stored by itself', async () => {
    const { queuety, transactional } = await bootApp({});
    const { opened, open } = gate();
    let sending;
    await transactional(async () => void (sending = opened.then(() => queuety.dispatch('late'))));
    open();
    expect(await queuety.find(await sending)).toMatchObject({ handler: 'late' });
  });

  test('a worker that is started inside a transaction stays out of it, and so do its handlers', async () => {
    const { queuety, worker, transactional, manager, orders } = await bootApp({
      handlers: { save: async () => void (await manager().insert('Order', { name: 'by the job' })) },
    });
    const id = await queuety.dispatch('save');
    let starting;
    const saving = transactional(async () => {
      starting = worker.start(brisk);
      await sleep(200);
      fail();
    });
    await expect(saving).rejects.toThrow('boom');
    await starting;
    expect(await untilStatus(queuety, id, 'completed')).toMatchObject({ attempts: 1 });
    expect(await orders()).toEqual(['by the job']);
  });

  test("a handler's own transaction takes its dispatches with it", async () => {
    const { queuety, worker, transactional } = await bootApp({
      handlers: { parent: () => transactional(() => queuety.dispatch('child').then(fail)) },
    });
    await queuety.dispatch('parent');
    await worker.flush();
    expect(await queuety.list()).toMatchObject([{ handler: 'parent', errors: [{ message: 'boom' }] }]);
  });

  onEngines('postgres', 'mysql').test('transactions that overlap each keep or lose their own jobs', async () => {
    const { queuety, transactional } = await bootApp({});
    await Promise.allSettled(
      [0, 1, 2, 3, 4, 5].map((n) => transactional(() => queuety.dispatch('note', n).then(n % 2 ? fail : succeed))),
    );
    expect((await queuety.list()).map((job) => job.payload).sort()).toEqual([0, 2, 4]);
  });
});
