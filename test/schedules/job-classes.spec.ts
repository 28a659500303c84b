import { expect, test } from '@jest/globals';
import { Dispatchable, QueuetyJob, QueuetySchedule } from '../../lib/index.js';
import { boot } from '../support/app.js';

// A file of its own, since every app in a process declares the schedule of a job class that has been loaded.
@QueuetySchedule({ every: '1h', payload: { days: 7 } })
@QueuetyJob()
class Tidy extends Dispatchable {
  queue = 'chores';
  tries = 5;
  days = 30;
  handle() {
    return this.days;
  }
}

test('a job class can be scheduled by its decorator or at run time, and keeps its settings', async () => {
  const { queuety, worker, query } = await boot();
  await queuety.schedule('monthly', { handler: Tidy, every: '2h' });
  await worker.flush();
  await query('UPDATE @schedules SET next_at = next_at - 7200000');
  await worker.flush({ queues: ['chores'] });
  expect((await queuety.list()).sort((a, b) => a.result - b.result)).toMatchObject([
    { result: 7, queue: 'chores', maxAttempts: 5 },
    { result: 30, queue: 'chores', maxAttempts: 5 },
  ]);
});
