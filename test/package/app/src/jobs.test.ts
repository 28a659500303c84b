import { expect, test } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule, QueuetyService, QueuetyWorker } from 'nestjs-queuety';
import { QueuetyFake } from 'nestjs-queuety/testing';
import { Greeter, GreetHandler, ShoutJob } from './jobs.js';

test('the fake records dispatches', async () => {
  const fake = new QueuetyFake();
  await ShoutJob.dispatch('you');
  // @ts-expect-error The payload of 'greet' has a name.
  await fake.dispatch('greet', { to: 'you' });
  fake.assertDispatched(ShoutJob, ({ name }) => name === 'you');
  expect(() => fake.assertNotDispatched('greet')).toThrow('greet');
});

test('flush runs them', async () => {
  const app = await Test.createTestingModule({
    imports: [
      TypeOrmModule.forRoot({ type: 'better-sqlite3', database: ':memory:' }),
      QueuetyModule.forRoot({ worker: false }),
    ],
    providers: [Greeter, GreetHandler],
  }).compile();
  await app.init();
  try {
    const id = await ShoutJob.dispatch('you');
    await app.get(QueuetyWorker).flush({ throwOnFailure: true });
    expect(await app.get(QueuetyService).find(id)).toMatchObject({ status: 'completed', result: 'HELLO, YOU' });
  } finally {
    await app.close();
  }
}, 60_000);
