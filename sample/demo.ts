// Uses the shop over HTTP, works the jobs that this makes, and exits: npm start
import { setTimeout as sleep } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { QueuetyService, QueuetyWorker } from 'nestjs-queuety';
import { AppModule } from './app.module.js';
import { narrate, Narrator } from './narrator.js';

@Module({ imports: [AppModule], providers: [Narrator] })
class DemoModule {}

process.env.QUEUETY_URL ||= 'sqlite::memory:';
const app = await NestFactory.create(DemoModule, { logger: ['error'] });
const [queuety, worker] = [app.get(QueuetyService), app.get(QueuetyWorker)];

async function post(path: string, body: object): Promise<void> {
  console.log(`  POST ${path} ${JSON.stringify(body)}`);
  const response = await fetch(`${await app.getUrl()}${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`POST ${path} gave ${response.status}: ${await response.text()}`);
}

/** Waits out backoffs and limits too. A real app leaves that to its worker. */
async function work(...queues: string[]): Promise<void> {
  const hasWork = async (queue: string) => (await queuety.stats(queue)).pending > 0;
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
    await worker.flush({ queues });
    if (!(await Promise.all(queues.map(hasWork))).includes(true)) return;
  }
  throw new Error(`Jobs in ${queues.join(' and ')} are still pending after a minute.`);
}

try {
  await app.listen(0, '127.0.0.1');

  console.log('\nEach order is stored in one transaction with its jobs.');
  await post('/orders', { email: 'regular@mail.example' });
  await post('/orders', { email: 'unlucky@busy.example' });
  await post('/orders', { email: 'hurried@mail.example', express: true });
  for (const job of (await queuety.list({ status: 'pending' })).reverse()) narrate('dispatched', job);

  console.log('\nThe express e-mail came last and goes first. One that fails is retried after its backoff.');
  await work('emails');

  console.log('\nIn a chain, each order is packed before it is shipped.');
  await work('warehouse', 'emails');

  console.log('\nTwo tenants sync a batch each. The first meets its limits, and the second does not wait for it.');
  await post('/catalog/acme/sync', { skus: ['bed', 'chair', 'desk', 'lamp', 'rug', 'sofa'] });
  await post('/catalog/globex/sync', { skus: ['cup', 'pot'] });
  await work('catalog', 'emails');

  console.log('\nSchedules');
  console.table(await queuety.schedules(), ['name', 'cron', 'timezone', 'nextRunAt']);
  console.log('Jobs', await queuety.stats());
} finally {
  await app.close();
}
