import { afterEach, expect, jest, test } from '@jest/globals';
import { ShutdownError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { brisk, holder, items, statuses, succeed, untilStats } from '../support/jobs.js';
import { sleep } from '../support/waiting.js';

const MIB = 2 ** 20;

afterEach(() => void jest.restoreAllMocks());

function useMemory(usedMb, containerMb = 0) {
  const memory = { usedMb };
  jest.spyOn(process.memoryUsage, 'rss').mockImplementation(() => memory.usedMb * MIB);
  jest.spyOn(process, 'constrainedMemory').mockReturnValue(containerMb * MIB);
  return memory;
}

test('stop() lets running jobs finish and claims no more, and the worker can start again', async () => {
  const held = holder();
  const { queuety, worker } = await boot({ handlers: { hold: held.handle }, options: { worker: { concurrency: 1 } } });
  const ids = await queuety.batch(items('hold', 2));
  await held.untilStarted();
  const stopping = worker.stop();
  held.releaseAll();
  await stopping;
  expect([await statuses(queuety, ids), await queuety.workers()]).toEqual([['completed', 'pending'], []]);
  await worker.start();
  await queuety.result(ids[1]);
});

test('after the grace, a job is handed back with its progress and its only attempt', async () => {
  const held = holder();
  const hold = (payload, job) => (job.progress('half'), held.handle(payload, job));
  const { queuety, worker } = await boot({ handlers: { hold }, options: { worker: brisk } });
  const id = await queuety.dispatch('hold').maxAttempts(1);
  await held.untilStarted();
  await worker.stop();
  expect(held.started[0].signal.reason).toBeInstanceOf(ShutdownError);
  expect(await queuety.find(id)).toMatchObject({ status: 'pending', attempts: 0, errors: [], progress: 'half' });
});

test.each([
  ['maxMemoryMb', { maxMemoryMb: 1_000 }, 0],
  ["its container's limit", {}, 1_000],
])('close to %s, a worker takes no more jobs until it has room', async (_, options, containerMb) => {
  const memory = useMemory(950, containerMb);
  const held = holder();
  const { queuety } = await boot({ handlers: { hold: held.handle }, options: { worker: { ...brisk, ...options } } });
  await queuety.batch(items('hold', 4));
  await held.untilStarted();
  await sleep(200);
  expect(await queuety.stats()).toMatchObject({ processing: 1, pending: 3 });
  memory.usedMb = 100;
  await untilStats(queuety, { processing: 4 });
});

test('on reaching maxMemoryMb, a worker finishes its job and stops', async () => {
  const memory = useMemory(100);
  const { queuety, worker } = await boot({ handlers: { grow: () => void (memory.usedMb = 1_000), ok: succeed } });
  const ids = await queuety.batch([{ handler: 'grow' }, { handler: 'ok' }]);
  await worker.start({ maxMemoryMb: 1_000, concurrency: 1 });
  expect([await worker.stopped(), await statuses(queuety, ids)]).toEqual(['maxMemoryMb', ['completed', 'pending']]);
});
