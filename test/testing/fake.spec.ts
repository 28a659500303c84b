import { expect, test } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { Dispatchable, Priority, QueuetyHandler, QueuetyJob, QueuetyModule, QueuetyService } from '../../lib/index.js';
import { QueuetyFake } from '../../lib/testing/index.js';
import { boot } from '../support/app.js';
import { fail, items } from '../support/jobs.js';

@QueuetyHandler('send_email', { queue: 'emails' })
class SendEmail {
  handle = fail;
}

@QueuetyJob()
class Import extends Dispatchable {
  tries = 5;
  constructor(readonly supplier) {
    super();
  }
  handle() {
    fail();
  }
}

test('it replaces the service in an app that has no database, and receives static dispatches', async () => {
  @Injectable()
  class Orders {
    constructor(private readonly queuety: QueuetyService) {}
    async place() {
      await this.queuety.dispatch(SendEmail, { to: 'a' }).withPriority(Priority.High).delay('5m').using({});
      await Import.dispatch(7).unique();
    }
  }
  const fake = new QueuetyFake();
  const app = await Test.createTestingModule({ imports: [QueuetyModule.forRoot()], providers: [Orders, SendEmail] })
    .overrideProvider(QueuetyService)
    .useValue(fake)
    .compile();
  await app.init();
  await app.get(Orders).place();
  await app.close();
  expect(fake.dispatched()).toMatchObject([
    { handler: 'send_email', payload: { to: 'a' }, queue: 'emails', priority: 2, delay: 300 },
    { handler: 'Import', payload: { supplier: 7 }, maxAttempts: 5, unique: {} },
  ]);
  expect([fake.dispatched('Import'), fake.dispatched(SendEmail)].map((jobs) => jobs.length)).toEqual([1, 1]);
});

test('each assertion passes when it holds, and otherwise says what was dispatched', async () => {
  const fake = new QueuetyFake();
  fake.assertNothingDispatched();
  await fake.batch([new Import(1), new Import(2)]);
  fake.assertDispatched(Import, (payload) => payload.supplier === 2);
  fake.assertDispatchedTimes('Import', 2);
  fake.assertNotDispatched(SendEmail);
  for (const assert of [
    () => fake.assertNothingDispatched(),
    () => fake.assertDispatched(SendEmail),
    () => fake.assertDispatched(Import, (payload) => payload.supplier === 3),
    () => fake.assertDispatchedTimes(Import, 1),
    () => fake.assertNotDispatched(Import),
  ])
    expect(assert).toThrow('Dispatched: Import, Import');
});

test('it records chains and tracked batches', async () => {
  const fake = new QueuetyFake();
  expect(() => fake.assertBatched()).toThrow('none');
  await Import.withChain([{ handler: SendEmail }]).dispatch(1);
  expect(await fake.createBatch(items('row', 3)).name('Rows')).toMatchObject({ name: 'Rows', total: 3, pending: 3 });
  fake.assertChained([Import, 'send_email']);
  fake.assertBatched(({ name, jobs }) => name === 'Rows' && jobs.length === 3);
  expect(() => fake.assertChained(['send_email', Import])).toThrow('Dispatched: Import → send_email');
  expect(() => fake.assertBatched(({ name }) => name === 'Other')).toThrow('Rows of 3');
});

test('it runs nothing, refuses what the service would, and forgets on reset()', async () => {
  const fake = new QueuetyFake();
  await Import.dispatchSync(1);
  await expect(fake.dispatch('a', { fail })).rejects.toThrow('payload.fail');
  await expect(fake.dispatch('a').delay('soon')).rejects.toThrow('soon');
  expect(fake.dispatched()).toMatchObject([{ handler: 'Import', sync: true }]);
  fake.reset();
  expect(fake.dispatched()).toEqual([]);
});

test('a real app that starts later takes the static dispatches back', async () => {
  const fake = new QueuetyFake();
  const { queuety } = await boot();
  await Import.dispatch(1);
  expect([fake.dispatched(), await queuety.stats()]).toMatchObject([[], { pending: 1 }]);
});

test('an app that registers handlers and schedules boots with it', async () => {
  @Injectable()
  class Setup {
    constructor(private readonly queuety: QueuetyService) {}
    async onModuleInit() {
      this.queuety.register('tidy', fail);
      await this.queuety.schedule('nightly', { handler: 'tidy', cron: '0 3 * * *' });
      await this.queuety.dispatch('tidy');
    }
  }
  const app = await Test.createTestingModule({
    providers: [Setup, { provide: QueuetyService, useClass: QueuetyFake }],
  }).compile();
  await app.init();
  expect(app.get(QueuetyService).dispatched()).toMatchObject([{ handler: 'tidy' }]);
});
