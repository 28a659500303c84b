import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Priority, QueuetyModule, QueuetyService, QueuetyWorker } from '../../../dist/esm/index.js';

// A stack would put this machine's paths in the dumps.
Error.stackTraceLimit = 0;

class BatchFinished {
  handle() {}
}
Injectable()(BatchFinished);

const FAR_OFF = '90y';
const step = (label) => ({ handler: 'step', payload: { label } });

async function addFinishedJobs(queuety, worker) {
  const values = { at: new Date(0), big: 2n ** 70n, map: new Map([[1, 2]]), text: 'it\'s \\ "wörld" 🌍 \0' };
  await queuety.dispatch('step', { label: 'completed', values });
  await queuety.chain([{ handler: 'fail', payload: { label: 'buried' }, maxAttempts: 1 }, step('behind buried')]);
  await queuety.dispatch('fail', { label: 'retrying' }).backoff(['1h']);
  await queuety.cancel(await queuety.dispatch('step', { label: 'cancelled' }));
  await queuety.delete(await queuety.dispatch('step', { label: 'deleted' }));
  await queuety.pause('paused');
  await queuety
    .createBatch([step('member done'), { ...step('member paused'), queue: 'paused' }])
    .name('import')
    .onFinish(BatchFinished, 'from the dump');
  for (const label of ['within rate', 'over rate'])
    await queuety.dispatch('step', { label }).rateLimit(1, FAR_OFF, 'api');
  await worker.flush();
}

async function addWaitingJobs(queuety, processing) {
  await queuety.dispatch('step', { label: 'behind processing' }).after(processing);
  await queuety.dispatch('step', { label: 'same group' }).concurrencyGroup('tenant', 1);
  await queuety.dispatch('step', { label: 'low' }).onQueue('idle');
  await queuety.dispatch('step', { label: 'urgent' }).onQueue('idle').withPriority(Priority.Urgent);
  await queuety.dispatch('step', { label: 'unique' }).onQueue('idle').unique();
  await queuety.dispatch('step', { label: 'delayed' }).delay(FAR_OFF);
  await queuety.dispatch('elsewhere', { label: 'unresolved' });
  await queuety.schedule('hourly', { ...step('tick'), every: '1h' });
}

/** Fills the database with jobs in every state, and calls `work` while one of them is processing. */
export async function whilePopulated(typeorm, work) {
  class AppModule {}
  const imports = [TypeOrmModule.forRoot(typeorm), QueuetyModule.forRoot({ worker: false })];
  Module({ imports, providers: [BatchFinished] })(AppModule);
  const app = await NestFactory.createApplicationContext(AppModule, { logger: false, abortOnError: false });
  const [queuety, worker] = [app.get(QueuetyService), app.get(QueuetyWorker)];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  queuety.register('step', (payload) => payload);
  queuety.register('fail', () => Promise.reject(new RangeError('Out of stock')));
  queuety.register('hold', (_, job) => {
    job.progress({ done: 40 });
    return released;
  });
  try {
    await addFinishedJobs(queuety, worker);
    const processing = await queuety.dispatch('hold', { label: 'processing' }).concurrencyGroup('tenant', 1);
    await worker.start({ queues: ['default'] });
    while (!(await queuety.find(processing)).progress) await new Promise((resolve) => setTimeout(resolve, 50));
    await addWaitingJobs(queuety, processing);
    return work();
  } finally {
    release();
    await app.close();
  }
}
