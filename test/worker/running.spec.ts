import { expect, test } from '@jest/globals';
import { JobBuriedError, Priority, UnrecoverableError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { gate, until, untilStatus } from '../support/waiting.js';

const fail = () => {
  throw new Error('boom');
};
const waitOf = (job) => Math.round((job.availableAt - job.errors.at(-1).at) / 1000);

test('runs a job and keeps its result', async () => {
  const { queuety, worker } = await boot({ handlers: { double: ({ n }) => n * 2 } });
  const id = await queuety.dispatch('double', { n: 21 });
  expect(await queuety.find(id)).toMatchObject({
    id,
    handler: 'double',
    queue: 'default',
    status: 'pending',
    attempts: 0,
    maxAttempts: 3,
    startedAt: null,
  });
  expect(await worker.flush()).toBe(1);
  expect(await queuety.find(id)).toMatchObject({
    status: 'completed',
    attempts: 1,
    result: 42,
    errors: [],
    payload: { n: 21 },
    finishedAt: expect.any(Date),
  });
  expect(await queuety.stats()).toEqual({
    pending: 0,
    processing: 0,
    completed: 1,
    buried: 0,
    cancelled: 0,
    unhandled: [],
  });
  expect(await worker.runOnce()).toBe(false);
});

test('runs the highest priority first, then the oldest, across handlers', async () => {
  const order = [];
  const note = (n) => void order.push(n);
  const { queuety, worker } = await boot({
    handlers: { a: note, b: note, once: [note, { maxAttempts: 1 }] },
    options: { worker: false },
  });
  const names = 'a a b a once b a a a b once a'.split(' ');
  await queuety.batch(names.map((handler, n) => ({ handler, payload: n })));
  await queuety.dispatch('b', 'high').withPriority(Priority.High);
  await queuety.dispatch('a', 'urgent').withPriority(Priority.Urgent);
  await worker.start({ concurrency: 1 });
  await until(() => order.length === 14);
  expect(order).toEqual(['urgent', 'high', ...names.keys()]);
});

test('keeps the order over thousands of jobs in many lanes, and runs each once', async () => {
  const order = [];
  const handlers = Object.fromEntries(Array.from({ length: 7 }, (_, i) => [`h${i}`, (n) => void order.push(n)]));
  const { queuety, worker } = await boot({ handlers });
  await queuety.batch(
    Array.from({ length: 6000 }, (_, n) => ({ handler: `h${Math.floor(n * n * 0.001) % 7}`, payload: n })),
  );
  expect(await worker.flush()).toBe(6000);
  expect(order.toSorted((a, b) => a - b)).toEqual([...order.keys()]);
  expect(await queuety.stats()).toMatchObject({ completed: 6000, pending: 0, processing: 0 });
});

test('a list of queues is a strict order, and other queues are left alone', async () => {
  const order = [];
  const { queuety, worker } = await boot({ handlers: { note: (_, job) => void order.push(job.queue) } });
  await queuety.batch(['b', 'a', 'c', 'b', 'a'].map((queue) => ({ handler: 'note', queue })));
  expect(await worker.flush({ queues: ['a', 'b'] })).toBe(4);
  expect(order).toEqual(['a', 'a', 'b', 'b']);
});

test('with no list, queues take turns', async () => {
  const order = [];
  const slow = (_, job) => new Promise((resolve) => setTimeout(resolve, 60, order.push(job.queue)));
  const { queuety, worker } = await boot({ handlers: { slow } });
  await queuety.batch([...'aaabbb'].map((queue) => ({ handler: 'slow', queue })));
  await worker.start({ concurrency: 1 });
  await until(() => order.length === 6);
  expect(order.join('')).toMatch(/^(ababab|bababa)$/);
});

test('never runs more handlers than its concurrency, and leaves the rest pending', async () => {
  const { opened, open } = gate();
  let running = 0;
  const { queuety } = await boot({
    handlers: { hold: () => (running++, opened) },
    options: { worker: { concurrency: 3 } },
  });
  await queuety.batch(Array.from({ length: 8 }, () => ({ handler: 'hold' })));
  await until(() => running === 3);
  expect(await queuety.stats()).toMatchObject({ processing: 3, pending: 5 });
  open();
  await until(async () => (await queuety.stats()).completed === 8);
});

test('hands back jobs that it claimed ahead and could not start', async () => {
  const { opened, open } = gate();
  const { queuety, worker } = await boot({ handlers: { work: (n) => n >= 200 && opened } });
  await queuety.batch(Array.from({ length: 1000 }, (_, n) => ({ handler: 'work', payload: n })));
  await worker.start({ concurrency: 2 });
  await until(async () => (await queuety.stats()).pending === 798);
  expect(
    (await queuety.list({ status: 'pending', limit: 1000 })).filter((job) => job.attempts > 0 || job.startedAt),
  ).toEqual([]);
  open();
  await until(async () => (await queuety.stats()).completed === 1000);
});

test.each([
  [undefined, [60, 120, 240]],
  ['linear', [60, 120, 180]],
  ['fixed', [60, 60, 60]],
  [
    [10, '30s'],
    [10, 30, 30],
  ],
  [(n, error) => n * error.message.length, [4, 8, 12]],
])('backoff %p waits %p seconds', async (backoff, waits) => {
  const { queuety, worker } = await boot({ handlers: { fail: [fail, { backoff, maxAttempts: 4 }] } });
  const id = await queuety.dispatch('fail');
  for (const wait of waits) {
    expect(await worker.flush()).toBe(1);
    const job = await queuety.find(id);
    expect([job.status, job.waitingFor, waitOf(job)]).toEqual(['pending', 'retry', wait]);
    await queuety.retry(id);
  }
  await worker.flush();
  expect((await queuety.find(id)).errors.map(({ attempt, message }) => [attempt, message])).toEqual(
    [1, 2, 3, 4].map((n) => [n, 'boom']),
  );
  await expect(queuety.result(id)).rejects.toThrow(JobBuriedError);
});

test('a backoff function that throws falls back to the default', async () => {
  const { queuety, worker } = await boot({ handlers: { fail: [fail, { backoff: () => 'soon' }] } });
  const id = await queuety.dispatch('fail');
  await worker.flush();
  expect(waitOf(await queuety.find(id))).toBe(60);
});

test('a retried buried job keeps its attempts and gets one more run', async () => {
  const { queuety, worker } = await boot({ handlers: { fail } });
  const id = await queuety.dispatch('fail').maxAttempts(2);
  expect(await worker.flush({ ignoreDelays: true })).toBe(2);
  expect(await queuety.retry(id)).toBe(true);
  expect(await queuety.stats()).toMatchObject({ pending: 1, buried: 0 });
  expect(await worker.flush({ ignoreDelays: true })).toBe(1);
  expect(await queuety.find(id)).toMatchObject({ status: 'buried', attempts: 3 });
});

test('an UnrecoverableError buries at once', async () => {
  const { queuety, worker } = await boot({
    handlers: { bad: () => Promise.reject(new UnrecoverableError('no such user')) },
  });
  const id = await queuety.dispatch('bad');
  await expect(worker.flush({ throwOnFailure: true })).rejects.toThrow('no such user');
  expect(await queuety.find(id)).toMatchObject({
    status: 'buried',
    attempts: 1,
    errors: [{ name: 'UnrecoverableError' }],
  });
});

test('whatever is thrown is recorded readably', async () => {
  const hostile = new Proxy({}, { get: fail, getPrototypeOf: fail });
  const thrown = [
    'text',
    undefined,
    null,
    { code: 7 },
    Symbol('s'),
    new Error('nul \0 and \ud800'),
    new AggregateError([new Error('inner')]),
    hostile,
  ];
  const { queuety, worker } = await boot({ handlers: { bad: (index) => Promise.reject(thrown[index]) } });
  const ids = await queuety.batch(thrown.map((_, payload) => ({ handler: 'bad', payload })));
  await worker.flush();
  const messages = await Promise.all(ids.map(async (id) => (await queuety.find(id)).errors[0].message));
  expect(messages).toEqual([
    'text',
    'Thrown value: undefined',
    'Thrown value: null',
    'Thrown value: { code: 7 }',
    'Thrown value: Symbol(s)',
    'nul \0 and \ud800',
    'Error: inner',
    expect.stringMatching(/value/),
  ]);
});

test('a result that cannot be stored is dropped, and the job completes', async () => {
  const { queuety, worker, logs } = await boot({ handlers: { odd: () => ({ fn: fail }) } });
  const id = await queuety.dispatch('odd');
  await worker.flush();
  expect(await queuety.find(id)).toMatchObject({ status: 'completed', result: null });
  expect(logs).toContainEqual(expect.stringContaining('result.fn is a function'));
});

test.each(['payload', 'options', 'limits'])(
  'a job whose %s cannot be decoded is buried, and the worker goes on',
  async (column) => {
    const { queuety, worker, query, logs } = await boot({ handlers: { ok: () => 'done' } });
    const [bad, good] = await queuety.batch([{ handler: 'ok' }, { handler: 'ok' }]);
    await query(`UPDATE @jobs SET ${column} = '{secret' WHERE id = ${bad}`);
    await worker.flush();
    expect(await queuety.find(bad)).toMatchObject({
      status: 'buried',
      errors: [{ message: expect.stringContaining('cannot be decoded') }],
    });
    expect(await queuety.result(good)).toBe('done');
    expect(logs.join()).not.toContain('secret');
  },
);

test('a delayed job runs once it is due, and not before', async () => {
  const { queuety } = await boot({ handlers: { later: () => undefined }, options: { worker: { pollInterval: '1h' } } });
  const [far, near] = await queuety.batch([
    { handler: 'later', delay: '1h' },
    { handler: 'later', delay: new Date(Date.now() + 300) },
  ]);
  const job = await untilStatus(queuety, near, 'completed');
  expect(job.startedAt >= job.availableAt).toBe(true);
  expect(await queuety.find(far)).toMatchObject({ status: 'pending', waitingFor: 'delay' });
});

test('a snooze spends no attempt, keeps the progress, and is not skipped by ignoreDelays', async () => {
  const seen = [];
  const resume = (_, { attempt, lastProgress, progress, snooze }) => {
    seen.push([attempt, lastProgress]);
    if (lastProgress) return;
    progress({ row: 7 });
    snooze('1h');
  };
  const { queuety, worker } = await boot({ handlers: { resume } });
  const id = await queuety.dispatch('resume').maxAttempts(1);
  expect(await worker.flush({ ignoreDelays: true })).toBe(1);
  expect(await queuety.find(id)).toMatchObject({
    status: 'pending',
    attempts: 0,
    waitingFor: 'delay',
    progress: { row: 7 },
  });
  await queuety.retry(id);
  await worker.flush();
  expect(seen).toEqual([
    [1, undefined],
    [1, { row: 7 }],
  ]);
});

test('progress shows while the job runs', async () => {
  const { opened, open } = gate();
  const count = async (_, job) => {
    for (let n = 1; n <= 10_000; n++) job.progress(n);
    await opened;
  };
  const { queuety } = await boot({ handlers: { count }, options: { worker: {} } });
  const id = await queuety.dispatch('count');
  await until(async () => (await queuety.find(id)).progress === 10_000);
  open();
  expect(await untilStatus(queuety, id, 'completed')).toMatchObject({ progress: 10_000 });
});

test('a paused queue keeps its jobs until it is resumed', async () => {
  const { queuety } = await boot({ handlers: { ok: () => undefined }, options: { worker: {} } });
  await queuety.result(await queuety.dispatch('ok').onQueue('mail'));
  await queuety.pause('mail');
  const held = await queuety.dispatch('ok').onQueue('mail');
  await queuety.result(await queuety.dispatch('ok').onQueue('Mail'));
  expect([await queuety.isPaused('mail'), await queuety.isPaused('Mail'), (await queuety.find(held)).status]).toEqual([
    true,
    false,
    'pending',
  ]);
  await queuety.resume('mail');
  await untilStatus(queuety, held, 'completed');
});

test('runOnce runs one job, and flush also runs what is dispatched meanwhile', async () => {
  const { queuety, worker } = await boot({
    handlers: { down: (n) => void (n > 0 && queuety.dispatch('down', n - 1)) },
  });
  await queuety.batch([3, 0].map((payload) => ({ handler: 'down', payload })));
  expect(await worker.runOnce()).toBe(true);
  expect(await queuety.stats()).toMatchObject({ completed: 1 });
  expect(await worker.flush()).toBe(4);
});

test('stops at maxJobs', async () => {
  const { queuety, worker } = await boot({ handlers: { ok: () => undefined } });
  await queuety.batch(Array.from({ length: 500 }, () => ({ handler: 'ok' })));
  await worker.start({ maxJobs: 123 });
  expect(await worker.stopped()).toBe('maxJobs');
  expect(await queuety.stats()).toMatchObject({ completed: 123, pending: 377 });
  expect(await queuety.workers()).toEqual([]);
});
