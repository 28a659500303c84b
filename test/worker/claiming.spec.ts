import { afterEach, expect, jest, test } from '@jest/globals';
import { ClaimBuffer } from '../../lib/worker/claim-buffer.js';
import { boot } from '../support/app.js';
import { onEngines } from '../support/database.js';
import { holder, items, range, succeed, untilStats } from '../support/jobs.js';

afterEach(() => void jest.restoreAllMocks());

/** An app whose handlers `h0` to `h11` note each job that starts. */
async function noting(onStart = (count) => count) {
  const started = [];
  const note = (n, { queue }) => void onStart(started.push({ n, queue }));
  const app = await boot({ handlers: Object.fromEntries(range(12).map((i) => [`h${i}`, note])) });
  const startedIn = (queue) => started.filter((job) => job.queue === queue).map((job) => job.n);
  const handBack = jest.spyOn(ClaimBuffer.prototype, 'handBack');
  function expectOrder(jobs, queue) {
    // When the machine stalls, jobs are handed back, and later ones rightly pass them.
    const late = new Set(
      handBack.mock.calls.flatMap(([{ rows }, next]) => rows.slice(next).map((row) => Number(row.payload))),
    );
    const inOrder = jobs.filter((job) => job.queue === queue).sort((a, b) => b.priority - a.priority);
    const timely = (numbers) => numbers.filter((n) => !late.has(n));
    expect(timely(startedIn(queue))).toEqual(timely(inOrder.map((job) => job.payload)));
  }
  return { ...app, started, startedIn, expectOrder };
}

test('queues whose jobs are interleaved each keep their own order', async () => {
  const { queuety, worker, expectOrder } = await noting();
  const jobs = range(6_000).map((n) => ({ handler: `h${n % 12}`, payload: n, queue: `q${n % 5}`, priority: n % 3 }));
  await queuety.batch(jobs);
  expect(await worker.flush()).toBe(6_000);
  for (const i of range(5)) expectOrder(jobs, `q${i}`);
});

test('a few jobs that are spread through a flood in another queue do not wait for it', async () => {
  const { queuety, worker, started } = await noting();
  await queuety.batch(range(40_000).map((n) => ({ handler: 'h0', payload: n, queue: n % 4_000 ? 'flood' : 'few' })));
  await worker.flush();
  expect(started.findLastIndex((job) => job.queue === 'few')).toBeLessThan(20_000);
});

test('pausing one of several interleaved queues leaves the order of the others as it was', async () => {
  let pausing;
  const pause = () => other.queuety.pause('q1');
  const { queuety, worker, tables, startedIn, expectOrder } = await noting(
    (count) => void (count === 300 && (pausing = pause())),
  );
  const other = await boot({ tables });
  const jobs = range(30_000).map((n) => ({ handler: 'h0', payload: n, queue: `q${n % 3}`, priority: n < 300 ? 0 : 1 }));
  await queuety.batch(jobs);
  await worker.flush();
  await pausing;
  expectOrder(jobs, 'q0');
  expect(startedIn('q1').length).toBeLessThan(10_000);
});

test('the jobs of a handler that has not run yet take only free slots, however many queues they are in', async () => {
  const slow = holder();
  const { queuety, worker, query } = await boot({ handlers: { slow: slow.handle } });
  await queuety.batch(range(200).map((n) => ({ handler: 'slow', queue: `q${n % 20}` })));
  await worker.start({ concurrency: 5, shutdownGrace: 0 });
  await slow.untilStarted(5);
  expect(await query('SELECT id FROM @jobs WHERE claim <> 0')).toHaveLength(5);
  expect(new Set(slow.started.map((job) => job.queue)).size).toBe(5);
});

test.each([
  [100, 5_000],
  [16_000, 250],
])('with payloads of %i characters, a worker claims at most %i ahead', (chars, most) => {
  const buffer = new ClaimBuffer(succeed);
  buffer.add({ rows: range(1_000).map(() => ({ payload: 'x'.repeat(chars) })), arrivedAt: 0 } as never);
  while (buffer.size > 0) buffer.take(1);
  expect(buffer.roomAhead(0.001, 10)).toBe(most);
});

test.each([
  ['payload', '\x1f'],
  ['options', '\x1f'],
  ['options', '\x1e'],
])('in a large claim, a damaged %s with %j in it changes no other job', async (column, separator) => {
  const { queuety, worker, query } = await boot({ handlers: { echo: (n) => n } });
  const ids = await queuety.batch(items('echo', 100));
  await query(`UPDATE @jobs SET ${column} = '1${separator}2' WHERE id = ${ids[40]}`);
  await worker.start({ concurrency: 100 });
  await untilStats(queuety, { completed: 99, buried: 1 });
  const jobs = await queuety.list({ status: 'completed', limit: 100 });
  expect(jobs.map((job) => ids[job.result as number])).toEqual(jobs.map((job) => job.id));
});

onEngines('postgres').test("another process's jobs start with no poll, one after another or in a burst", async () => {
  const { tables, queuety: own } = await boot({
    handlers: { ok: succeed },
    options: { worker: { pollInterval: '1h' } },
  });
  const { queuety } = await boot({ tables });
  for (const count of [1, 2, 3, 4]) {
    await queuety.dispatch('ok');
    await untilStats(own, { completed: count });
  }
  for (const queue of range(20)) await queuety.dispatch('ok').onQueue(`q${queue}`);
  await queuety.dispatch('ok').delay('50ms');
  await untilStats(own, { completed: 25 });
  expect(await own.stats()).toMatchObject({ pending: 0 });
});
