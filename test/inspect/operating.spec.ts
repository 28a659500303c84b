import { expect, test } from '@jest/globals';
import { JobBuriedError, JobCancelledError, TimeoutError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, fail, holder, items, statuses, succeed, untilStats } from '../support/jobs.js';
import { gate, until, untilStatus } from '../support/waiting.js';

const handlers = { ok: () => 'done', bad: [fail, { maxAttempts: 1 }] };

async function bootWithEachStatus() {
  const app = await boot({ handlers });
  const [completed, buried, cancelled, pending] = await app.queuety.batch([
    { handler: 'ok' },
    { handler: 'bad' },
    ...items('ok', 2, { delay: '1h' }),
  ]);
  await app.queuety.cancel(cancelled);
  await app.worker.flush();
  return { ...app, ids: [completed, buried, cancelled, pending, 999] };
}

test.each([
  ['retry', [false, true, true, true, false], ['completed', 'pending', 'pending', 'pending', null]],
  ['cancel', [false, false, false, true, false], ['completed', 'buried', 'cancelled', 'cancelled', null]],
  ['delete', [true, true, true, true, false], [null, null, null, null, null]],
])('%s() says which jobs it changed, and the counts follow', async (change, answers, after) => {
  const { queuety, ids } = await bootWithEachStatus();
  expect(await Promise.all(ids.map((id) => queuety[change](id)))).toEqual(answers);
  expect(await statuses(queuety, ids)).toEqual(after);
  const stats = await queuety.stats();
  for (const status of ['pending', 'completed', 'buried', 'cancelled'])
    expect([status, stats[status]]).toEqual([status, after.filter((each) => each === status).length]);
});

test.each(['retry', 'cancel', 'delete'])('of many calls of %s() at once, one changes the job', async (change) => {
  const { queuety, worker, ids } = await bootWithEachStatus();
  const id = change === 'retry' ? ids[1] : ids[3];
  const answers = await Promise.all([1, 2, 3, 4].map(() => queuety[change](id)));
  expect(change === 'retry' ? await worker.flush() : answers.filter(Boolean).length).toBe(1);
  expect(await queuety.stats()).toMatchObject({ buried: 1, cancelled: change === 'cancel' ? 2 : 1 });
});

test('an id may be a string of digits, as a route gives it, and nothing else', async () => {
  const { queuety, ids } = await bootWithEachStatus();
  expect(await queuety.find(String(ids[0]))).toMatchObject({ id: ids[0] });
  for (const method of ['find', 'retry', 'cancel', 'delete', 'result', 'findBatch'])
    await expect(queuety[method]('1 OR 1')).rejects.toThrow(/id must be a whole number.*'1 OR 1'/);
});

test.each([
  ['cancel', 'cancelled'],
  ['delete', null],
])('%s() from another app fires the signal of a running job, which is not retried', async (stop, status) => {
  const held = holder();
  const { tables } = await boot({
    handlers: { hold: held.handle, probe: succeed },
    options: { worker: { ...brisk, keepalive: '100ms' }, backoff: [0] },
  });
  const { queuety } = await boot({ tables });
  const id = await queuety.dispatch('hold');
  await held.untilStarted();
  expect([await queuety.retry(id), await queuety[stop](id)]).toEqual([false, true]);
  await until(() => held.running().length === 0);
  await afterNextLook(queuety);
  expect(held.started.map((job) => job.signal.reason)).toEqual([expect.any(JobCancelledError)]);
  expect(await statuses(queuety, [id])).toEqual([status]);
});

test('a cancelled job keeps its limits until its handler stops, and its late result is ignored', async () => {
  const { opened, open } = gate();
  const { queuety } = await boot({
    handlers: { deaf: [() => opened.then(() => 'late'), { concurrencyLimit: 1 }], probe: succeed },
    options: { worker: { ...brisk, abortGrace: 30 } },
  });
  const ids = await queuety.batch(items('deaf', 2));
  await untilStatus(queuety, ids[0], 'processing');
  await queuety.cancel(ids[0]);
  await afterNextLook(queuety);
  expect(await statuses(queuety, ids)).toEqual(['processing', 'pending']);
  open();
  await queuety.result(ids[1]);
  expect(await queuety.find(ids[0])).toMatchObject({ status: 'cancelled', result: null });
});

test('a handler may cancel or delete its own job', async () => {
  const { queuety, worker } = await boot({ handlers: { stop: (how, job) => queuety[how](job.id) } });
  const ids = await queuety.batch(['cancel', 'delete'].map((payload) => ({ handler: 'stop', payload })));
  await worker.flush();
  expect(await statuses(queuety, ids)).toEqual(['cancelled', null]);
});

test('cancels that race with a busy worker are true exactly for the jobs that end cancelled', async () => {
  const { queuety } = await boot({ handlers, options: { worker: brisk } });
  const ids = await queuety.batch(items('ok', 200));
  const answers = await Promise.all(ids.map((id) => queuety.cancel(id)));
  await untilStats(queuety, { pending: 0, processing: 0 });
  expect(await statuses(queuety, ids)).toEqual(answers.map((was) => (was ? 'cancelled' : 'completed')));
  expect(await queuety.stats()).toMatchObject({ cancelled: answers.filter(Boolean).length });
});

test('retryBuried() takes a queue and a handler, and any number of jobs', async () => {
  const { queuety, worker } = await boot({ handlers: { a: fail, b: fail }, options: { maxAttempts: 1 } });
  await queuety.batch([...items('a', 2, { queue: 'x' }), ...items('b', 3, { queue: 'x' }), ...items('a', 4)]);
  await worker.flush();
  expect(await queuety.retryBuried({ queue: 'x', handler: 'a' })).toBe(2);
  expect(await queuety.retryBuried({ queue: 'X' })).toBe(0);
  expect(await queuety.retryBuried({ handler: 'b' })).toBe(3);
  expect(await queuety.retryBuried()).toBe(4);
  expect(await queuety.stats()).toMatchObject({ pending: 9, buried: 0 });
});

test('result() waits in any app, through retries, and rejects as the job ends', async () => {
  const { queuety, tables } = await boot();
  const ids = await queuety.batch([{ handler: 'second' }, { handler: 'bad' }, ...items('absent', 2)]);
  const results = Promise.allSettled(ids.map((id) => queuety.result(id)));
  await expect(queuety.result(ids[0], { timeout: '20ms' })).rejects.toThrow(TimeoutError);
  const second = (_, job) => (job.attempt === 1 ? fail() : new Map([[1n, new Date(2)]]));
  await boot({ tables, handlers: { ...handlers, second }, options: { worker: brisk, backoff: [0] } });
  await Promise.all([queuety.cancel(ids[2]), queuety.delete(ids[3])]);
  const [completed, buried, cancelled, deleted] = await results;
  expect(completed.value).toEqual(new Map([[1n, new Date(2)]]));
  expect([buried.reason, cancelled.reason]).toEqual([expect.any(JobBuriedError), expect.any(JobCancelledError)]);
  expect([buried.reason.cause.message, deleted.reason.message]).toEqual(['boom', expect.stringContaining('deleted')]);
});

test('result() rejects when the app closes', async () => {
  const { queuety, close } = await boot();
  const waiting = queuety.result(await queuety.dispatch('absent')).catch((error) => error);
  await close();
  expect((await waiting).message).toContain('closed');
});

test("recover() hands back a lapsed worker's job with its attempt spent, and leaves a live worker's", async () => {
  const held = holder();
  const { tables, query } = await boot({
    handlers: { hold: held.handle },
    options: { worker: { ...brisk, lease: '1h' } },
  });
  const { queuety } = await boot({ tables });
  const id = await queuety.dispatch('hold');
  await held.untilStarted();
  expect(await queuety.recover()).toBe(0);
  await query('UPDATE @workers SET expires_at = 1');
  expect(await queuety.recover()).toBe(1);
  expect(await queuety.find(id)).toMatchObject({ waitingFor: null, errors: [{ attempt: 1, name: 'WorkerLostError' }] });
});
