import { expect, test } from '@jest/globals';
import { serve } from './support.js';

test('retries, cancels and deletes a job, and says when it cannot', async () => {
  const { queuety, worker, post } = await serve();
  const id = await queuety.dispatch('bury', 'no');
  await worker.flush();
  const outcomeOf = async (action) => [(await post(`jobs/${id}/${action}`)).status, (await queuety.find(id))?.status];
  expect(await outcomeOf('cancel')).toEqual([409, 'buried']);
  expect(await outcomeOf('retry')).toEqual([200, 'pending']);
  expect(await outcomeOf('cancel')).toEqual([200, 'cancelled']);
  expect(await outcomeOf('delete')).toEqual([200, undefined]);
  expect(await outcomeOf('delete')).toEqual([409, undefined]);
  expect(await outcomeOf('retry')).toEqual([409, undefined]);
});

test('passes on why a unique job cannot be retried', async () => {
  const { queuety, worker, post } = await serve();
  const id = await queuety.dispatch('bury', 'no').unique();
  await worker.flush();
  const holder = await queuety.dispatch('bury', 'no').unique();
  expect((await post(`jobs/${id}/retry`)).body).toContain(`job ${holder} now holds its key`);
});

test('changes every job of a filter, and no other', async () => {
  const { queuety, worker, post } = await serve();
  await queuety.batch(Array.from({ length: 61 }, (_, n) => ({ handler: 'bury', payload: 'no', queue: n ? 'a' : 'b' })));
  await worker.flush();
  expect((await post('jobs/retry?status=buried&queue=a')).body).toBe('Retried 60 jobs.');
  expect((await post('jobs/cancel?handler=bury')).body).toBe('Cancelled 60 jobs.');
  expect((await post('jobs/delete?status=cancelled')).body).toBe('Deleted 60 jobs.');
  expect(await queuety.list()).toMatchObject([{ queue: 'b', status: 'buried' }]);
});

test('refuses a filter that is empty, blank or misspelt', async () => {
  const { queuety, post } = await serve();
  await queuety.dispatch('echo');
  for (const query of ['', '?queue=', '?status=pending&qeue=a', '?status=failed', '?batchId=0', '?__proto__=a'])
    expect([query, (await post(`jobs/delete${query}`)).status]).toEqual([query, 400]);
  expect(await queuety.list()).toHaveLength(1);
});

test('pauses and resumes a queue of any name', async () => {
  const { queuety, post } = await serve();
  const queue = 'a/b?c&d=é #1';
  await post(`queues/pause?queue=${encodeURIComponent(queue)}`);
  expect(await queuety.isPaused(queue)).toBe(true);
  await post(`queues/resume?queue=${encodeURIComponent(queue)}`);
  expect(await queuety.isPaused(queue)).toBe(false);
  expect((await post('queues/pause')).status).toBe(400);
});
