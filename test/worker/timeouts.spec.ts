import { expect, test } from '@jest/globals';
import { TimeoutError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, items, statuses, succeed } from '../support/jobs.js';
import { aborted, gate, sleep, until, untilStatus } from '../support/waiting.js';

const obedient = (_, job) => aborted(job.signal);
const timedOut = (after) => ({ name: 'TimeoutError', message: expect.stringContaining(after) });

test.each(['start', 'runOnce', 'flush'])('under %s() the signal fires with a TimeoutError', async (run) => {
  let reason;
  const { queuety, worker } = await boot({
    handlers: { slow: (_, job) => aborted(job.signal).catch((error) => (reason = error)) },
  });
  const id = await queuety.dispatch('slow').timeout('30ms').maxAttempts(1);
  await worker[run]();
  expect(await untilStatus(queuety, id, 'buried')).toMatchObject({ result: null, errors: [timedOut('0.03s')] });
  expect(reason).toBeInstanceOf(TimeoutError);
});

test("the call's timeout beats the handler's, which beats the module's, and false means none", async () => {
  const { queuety, worker } = await boot({
    handlers: { plain: obedient, own: [obedient, { timeout: '20ms' }], slow: () => sleep(80) },
    options: { timeout: '10ms', maxAttempts: 1 },
  });
  await queuety.batch([
    { handler: 'slow', timeout: false },
    { handler: 'slow', timeout: '60d' },
    { handler: 'own', timeout: '30ms' },
    { handler: 'own' },
    { handler: 'plain' },
  ]);
  await worker.flush();
  expect((await queuety.list()).map((job) => job.errors)).toMatchObject([
    ...['0.01s', '0.02s', '0.03s'].map((after) => [timedOut(after)]),
    [],
    [],
  ]);
});

test('the clock starts with the handler, not with the wait for a slot', async () => {
  const { queuety, worker } = await boot({ handlers: { slow: () => sleep(1_200), quick: succeed } });
  const [, id] = await queuety.batch([{ handler: 'slow' }, { handler: 'quick', timeout: 1 }]);
  await worker.start({ concurrency: 1 });
  expect(await untilStatus(queuety, id, 'completed')).toMatchObject({ errors: [] });
});

test('a handler that blocks the event loop past its timeout has timed out', async () => {
  const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  const { queuety, worker } = await boot({ handlers: { block } });
  await queuety.dispatch('block').timeout('10ms');
  await expect(worker.flush({ throwOnFailure: true })).rejects.toThrow(TimeoutError);
});

test('until its handler stops, a timed-out job keeps its limits, and its late result is ignored', async () => {
  const { opened, open } = gate();
  let signal;
  const deaf = (n, job) => n === 0 && ((signal = job.signal), opened.then(() => 'late'));
  const { queuety } = await boot({
    handlers: { deaf: [deaf, { concurrencyLimit: 1 }], probe: succeed },
    options: { worker: { ...brisk, abortGrace: 30 } },
  });
  const ids = [await queuety.dispatch('deaf', 0).timeout('10ms'), await queuety.dispatch('deaf', 1)];
  await until(() => signal?.aborted);
  await afterNextLook(queuety);
  expect(await statuses(queuety, ids)).toEqual(['processing', 'pending']);
  open();
  await queuety.result(ids[1]);
  expect(await queuety.find(ids[0])).toMatchObject({ waitingFor: 'retry', result: null, errors: [timedOut('')] });
});

test('a handler that outlives the grace is abandoned, and nothing that it does later counts', async () => {
  const { opened, open } = gate();
  let late;
  const deaf = (_, job) =>
    job.attempt > 1 ? 'second' : (late = opened.then(() => (job.progress('late'), job.commit(succeed))));
  const { queuety, logs } = await boot({
    handlers: { deaf: [deaf, { timeout: '500ms', backoff: [0] }] },
    options: { worker: { ...brisk, abortGrace: '20ms', concurrency: 1 } },
  });
  const id = await queuety.dispatch('deaf');
  expect(await queuety.result(id)).toBe('second');
  open();
  await expect(late).rejects.toThrow(TimeoutError);
  expect(await queuety.find(id)).toMatchObject({ attempts: 2, progress: null, errors: [timedOut('0.5s')] });
  expect(logs).toContainEqual(expect.stringMatching(/^warn: .*abandoned/));
});

test('with keepalive off, a timeout is capped below the lease', async () => {
  const { queuety, worker } = await boot({ handlers: { obedient } });
  const [id] = await queuety.batch(items('obedient', 1, { timeout: false, maxAttempts: 1 }));
  await worker.start({ keepalive: false, lease: 1 });
  expect((await untilStatus(queuety, id, 'buried')).errors).toMatchObject([timedOut('0.5s')]);
});
