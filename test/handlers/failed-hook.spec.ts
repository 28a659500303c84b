import { expect, test } from '@jest/globals';
import { QueuetyHandler, TimeoutError, UnrecoverableError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { fail } from '../support/jobs.js';
import { aborted } from '../support/waiting.js';

async function bootFailing(handle, config = {}, { failed = () => undefined, ...rest } = {}) {
  const calls = [];
  @QueuetyHandler('work', config)
  class Work {
    handle(payload, job) {
      return handle(payload, job);
    }
    failed(error, payload, job) {
      calls.push({ error, payload, job });
      return failed(calls.length);
    }
  }
  return { ...(await boot({ providers: [Work], ...rest })), calls };
}

const rejectAll = { '~standard': { version: 1, vendor: 'test', validate: () => ({ issues: [{ message: 'no' }] }) } };

test('failed() runs once for each burial, with the error, the payload and the job', async () => {
  const { queuety, worker, calls } = await bootFailing(fail);
  const id = await queuety.dispatch('work', { at: new Date(1) });
  await worker.flush();
  expect(calls).toEqual([]);
  await worker.flush({ ignoreDelays: true });
  expect(calls).toMatchObject([{ error: { message: 'boom' }, payload: { at: new Date(1) } }]);
  expect(calls[0].job).toEqual(await queuety.find(id));
  await queuety.retry(id);
  await worker.flush();
  expect(calls.map(({ job }) => job.attempts)).toEqual([3, 4]);
  expect([await queuety.list(), await queuety.stats()]).toMatchObject([[{ id }], { buried: 1, completed: 0 }]);
});

test.each([
  ['a timeout', (_, job) => aborted(job.signal), { timeout: '10ms', maxAttempts: 1 }, TimeoutError],
  ['an UnrecoverableError', () => Promise.reject(new UnrecoverableError('no')), {}, UnrecoverableError],
  ['a schema', fail, { schema: rejectAll }, UnrecoverableError],
  ['a key function', fail, { concurrencyGroup: fail }, Error],
])('it runs when %s buries the job', async (_, handle, config, type) => {
  const { worker, calls, tables } = await bootFailing(handle, config);
  await (await boot({ tables })).queuety.dispatch('work');
  await worker.flush();
  expect(calls.map(({ error }) => error)).toEqual([expect.any(type)]);
});

test('it outlives its process and its job, and stays out of the listings meanwhile', async () => {
  const first = await bootFailing(fail, { maxAttempts: 1 });
  const id = await first.queuety.dispatch('work', 'kept');
  await first.worker.runOnce();
  await first.queuety.delete(id);
  expect([first.calls, await first.queuety.list()]).toEqual([[], []]);
  expect(await first.queuety.stats()).toMatchObject({ pending: 0, unhandled: [] });
  await first.close();
  const second = await bootFailing(fail, {}, { tables: first.tables });
  await second.worker.flush();
  expect(second.calls).toMatchObject([{ payload: 'kept', job: { id } }]);
});

test("it is not held back by its handler's limits, and does not run for a cancel", async () => {
  const { queuety, worker, calls } = await bootFailing(fail, { maxAttempts: 1, rateLimit: [1, '1h'] });
  await queuety.cancel(await queuety.dispatch('work', 'cancelled'));
  await queuety.dispatch('work', 'buried');
  await worker.flush();
  expect(calls).toMatchObject([{ payload: 'buried' }]);
});

test('one that throws is listed, and tried again', async () => {
  const failed = (count) => count === 1 && fail();
  const { queuety, worker, calls } = await bootFailing(fail, { maxAttempts: 1 }, { failed });
  await queuety.dispatch('work');
  await worker.flush();
  expect(await queuety.list({ status: 'pending' })).toMatchObject([{ handler: expect.stringContaining('work') }]);
  await worker.flush({ ignoreDelays: true });
  expect([calls.length, await queuety.stats()]).toMatchObject([2, { pending: 0, buried: 1 }]);
});

test('handle, failed and config may be arrow functions', async () => {
  const errors = [];
  @QueuetyHandler('arrows')
  class Arrows {
    config = () => ({ maxAttempts: 1 });
    handle = fail;
    failed = (error) => errors.push(error.message);
  }
  const { queuety, worker } = await boot({ providers: [Arrows] });
  await queuety.dispatch('arrows');
  expect([await worker.flush({ ignoreDelays: true }), errors]).toEqual([1, ['boom']]);
});
