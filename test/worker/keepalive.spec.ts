import { expect, test } from '@jest/globals';
import { QueuetyHandler } from '../../lib/index.js';
import { DeadlineScheduler } from '../../lib/worker/deadline-scheduler.js';
import { boot } from '../support/app.js';
import { brisk, fail, holder, items } from '../support/jobs.js';
import { gate, sleep, until, untilStatus } from '../support/waiting.js';

async function bootLeased(keepAlive, worker = {}) {
  const held = holder();
  const calls = [];
  @QueuetyHandler('leased')
  class Leased {
    handle(payload, job) {
      return held.handle(payload, job);
    }
    keepAlive(jobs, lease, signal) {
      calls.push({ ids: jobs.map((job) => job.id).sort(), lease, signal });
      return keepAlive();
    }
  }
  const options = { worker: { ...brisk, lease: 20, keepalive: '50ms', ...worker } };
  return { ...(await boot({ providers: [Leased], options })), held, calls };
}

function createScheduler() {
  const fired = [];
  const scheduler = new DeadlineScheduler(3, 1_000, {
    deadline: (slot) => (fired.push(slot), scheduler.set(slot, Infinity)),
    keepalive: () => fired.push('keepalive'),
  });
  return { scheduler, fired, start: Math.ceil(performance.now()) };
}

test('when timeouts and the keepalive are all due, the timeouts go first, even if they came due later', () => {
  const { scheduler, fired, start } = createScheduler();
  scheduler.set(0, start + 1_500);
  scheduler.set(1, start + 9_000);
  scheduler.set(2, start + 2_000);
  scheduler.pass(start + 2_000);
  expect(fired).toEqual([0, 2, 'keepalive']);
});

test('the one timer waits for whichever deadline is next, and forgets one that is cleared', () => {
  const { scheduler, fired, start } = createScheduler();
  scheduler.set(0, start + 1_300);
  scheduler.set(1, start + 1_200);
  scheduler.set(1, Infinity);
  expect([scheduler.pass(start + 1_000), scheduler.pass(start + 1_300)]).toEqual([300, 700]);
  expect(fired).toEqual(['keepalive', 0]);
});

test("a handler's keepAlive() is called with its running jobs and the lease", async () => {
  const { queuety, held, calls } = await bootLeased(async () => undefined);
  const ids = await queuety.batch(items('leased', 2));
  await until(() => calls.at(-1)?.ids.length === 2);
  expect(calls.at(-1)).toMatchObject({ ids, lease: 20 });
  held.release(ids[0]);
  await until(() => calls.at(-1).ids.length === 1);
  expect(calls.at(-1).ids).toEqual([ids[1]]);
});

test('a call that hangs is aborted, is not overlapped, and holds up neither a timeout nor the lease', async () => {
  const { queuety, calls } = await bootLeased(() => gate().opened);
  await queuety.dispatch('leased');
  await until(() => calls[0]?.signal.aborted);
  const [{ lastSeenAt }] = await queuety.workers();
  await untilStatus(queuety, await queuety.dispatch('leased').timeout('150ms').maxAttempts(1), 'buried');
  await until(async () => (await queuety.workers())[0].lastSeenAt > lastSeenAt);
  expect(calls).toHaveLength(1);
});

test('a call that throws is logged and made again, and the job completes', async () => {
  const { queuety, held, calls, logs } = await bootLeased(fail);
  const id = await queuety.dispatch('leased');
  await until(() => calls.length > 1);
  held.releaseAll();
  expect(await untilStatus(queuety, id, 'completed')).toMatchObject({ errors: [] });
  expect(logs).toContainEqual(expect.stringMatching(/keepAlive.*boom/));
});

test('with keepalive off, it is never called', async () => {
  const { queuety, held, calls } = await bootLeased(fail, { keepalive: false, lease: 3 });
  await queuety.dispatch('leased');
  await held.untilStarted();
  await sleep(700);
  expect(calls).toEqual([]);
});

test.each(['runOnce', 'flush'])('%s() renews too', async (run) => {
  const { queuety, worker, held, calls } = await bootLeased(async () => undefined);
  await worker.stop();
  await queuety.dispatch('leased');
  const working = worker[run]();
  await until(() => calls.length > 0);
  const [{ lastSeenAt }] = await queuety.workers();
  await until(async () => (await queuety.workers())[0].lastSeenAt > lastSeenAt);
  held.releaseAll();
  expect(Number(await working)).toBe(1);
});
