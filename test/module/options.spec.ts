import { expect, test } from '@jest/globals';
import { Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { getDataSourceToken, TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule, QueuetyService } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { optionsFor } from '../support/database.js';
import { fail } from '../support/jobs.js';

const compile = (...imports) => Test.createTestingModule({ imports }).compile();
const start = async (...imports) => (await compile(...imports)).init();

test.each([
  [{ retries: 3 }, /Unknown option 'retries'.*maxAttempts/],
  [{ table_prefix: 'a' }, /Did you mean 'tablePrefix'/],
  [{ tablePrefix: 'a"; --' }, /tablePrefix.*letters, digits/],
  [{ maxAttempts: 0 }, /maxAttempts.*whole number.*0/],
  [{ timeout: 'forever' }, /timeout.*'forever'/],
  [{ backoff: [] }, /backoff.*list/],
  [{ retention: { failed: '1d' } }, /'failed' in retention.*buried/],
  [{ maxPayloadBytes: '4mb' }, /maxPayloadBytes.*'4mb'/],
  [{ budgets: { queues: { imports: 0.5 } } }, /'imports'.*0\.5/],
  [{ middleware: [fail] }, /middleware.*handle\(job, next\)/],
  [{ transaction: true }, /transaction.*function/],
  [{ context: { capture: fail } }, /context.*run\(value, fn\)/],
  [{ concurrency: 5 }, /Unknown option 'concurrency'.*worker/],
  [{ worker: { concurrency: NaN } }, /concurrency.*NaN/],
  [{ worker: { queues: [] } }, /queues.*at least one/],
  [{ worker: { keepalive: 20 } }, /keepalive \(20s\).*half of lease \(30s\)/],
])('%j stops the boot with its cause', async (options, message) => {
  await expect(compile(QueuetyModule.forRoot(options))).rejects.toThrow(message);
});

test('a missing or unsupported data source stops the boot with the remedy', async () => {
  const unsupported = {
    module: class MongoModule {},
    providers: [{ provide: getDataSourceToken(), useValue: { isInitialized: true, options: { type: 'mongodb' } } }],
  };
  await expect(start(QueuetyModule.forRoot())).rejects.toThrow('TypeOrmModule.forRoot()');
  await expect(start(QueuetyModule.forRoot({ dataSource: 'jobs' }))).rejects.toThrow("{ name: 'jobs' }");
  await expect(start(unsupported, QueuetyModule.forRoot())).rejects.toThrow(/'mongodb'.*'postgres'/);
});

test("a named data source holds the jobs, and a transaction on another is none of the queue's", async () => {
  let ambient;
  const { app, queuety, query } = await boot({
    typeorm: { name: 'jobs' },
    imports: [TypeOrmModule.forRoot(optionsFor('sqlite::memory:'))],
    options: { dataSource: 'jobs', transaction: () => ambient },
  });
  const elsewhere = app
    .get(getDataSourceToken())
    .transaction((manager) => ((ambient = manager), queuety.dispatch('a').then(fail)));
  await expect(elsewhere).rejects.toThrow('boom');
  expect(await query('SELECT handler FROM @jobs')).toEqual([{ handler: 'a' }]);
});

test('forRootAsync takes injected values, as the strings that an environment gives', async () => {
  @Module({
    providers: [{ provide: 'env', useValue: { ATTEMPTS: '7', SLOTS: '2', QUEUES: 'a, b' } }],
    exports: ['env'],
  })
  class EnvModule {}
  const app = await start(
    TypeOrmModule.forRoot(optionsFor('sqlite::memory:')),
    QueuetyModule.forRootAsync({
      imports: [EnvModule],
      inject: ['env'],
      useFactory: async (env) => ({
        maxAttempts: env.ATTEMPTS,
        timeout: env.UNSET,
        worker: { concurrency: env.SLOTS, queues: env.QUEUES, lease: '60' },
      }),
    }),
  );
  const queuety = app.get(QueuetyService);
  const seen = [await queuety.find(await queuety.dispatch('a')), await queuety.workers()];
  await app.close();
  expect(seen).toMatchObject([{ maxAttempts: 7 }, [{ concurrency: 2, queues: ['a', 'b'] }]]);
});

test("the module's backoff and maxAttempts are every job's defaults", async () => {
  const { queuety, worker } = await boot({ handlers: { fail }, options: { backoff: ['90s'], maxAttempts: 9 } });
  const id = await queuety.dispatch('fail');
  await worker.flush();
  const job = await queuety.find(id);
  expect([job.maxAttempts, job.availableAt - job.errors[0].at]).toEqual([9, 90_000]);
});
