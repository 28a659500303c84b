import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { until } from '../support/clock.js';

export async function open({ engine, url, prefix }, { handle, concurrency }) {
  const backend = engine === 'postgres' ? createPostgresBackend : undefined;
  const options = () =>
    engine === 'postgres'
      ? { connection: { connectionString: url, migrate: true } }
      : { connection: new Redis(url, { maxRetriesPerRequest: null }), prefix };

  const queue = new Queue('bench', options(), backend);
  await queue.waitUntilReady();

  let worker;
  let committed = 0;
  if (handle) {
    worker = new Worker(
      'bench',
      async (job) => handle(job.data),
      { ...options(), concurrency, autorun: false },
      backend,
    );
    worker.on('completed', () => committed++);
    worker.on('error', console.error);
    await worker.waitUntilReady();
  }

  return {
    dispatch: (payload) => queue.add('bench', payload),
    batch: (payloads) => queue.addBulk(payloads.map((data) => ({ name: 'bench', data }))),
    start: () => void worker.run(),
    settle: (jobs) => until(() => committed >= jobs),
    waiting: () => queue.getJobCountByTypes('waiting', 'active'),
    completed: () => queue.getCompletedCount(),
  };
}
