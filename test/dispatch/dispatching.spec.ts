import { expect, test } from '@jest/globals';
import { Priority, QueuetyError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { fail, items, range, succeed } from '../support/jobs.js';
import { until } from '../support/waiting.js';

test('the options of a dispatch, and the same keys on an item, are stored', async () => {
  const { queuety } = await boot();
  const ids = [
    await queuety.dispatch('a').onQueue('emails').withPriority(Priority.High).delay('5m').maxAttempts(5).id(),
    ...(await queuety.batch([{ handler: 'a', queue: 'emails', priority: 2, delay: 300, maxAttempts: 5 }])),
  ];
  for (const id of ids) {
    const job = await queuety.find(id);
    expect(job).toMatchObject({
      queue: 'emails',
      priority: 2,
      maxAttempts: 5,
      waitingFor: 'delay',
      payload: undefined,
    });
    expect([typeof id, job.availableAt - job.createdAt]).toEqual(['number', 300_000]);
  }
});

test('a Date is kept as the start, and one in the past is due now', async () => {
  const { queuety, worker } = await boot({ handlers: { ok: succeed } });
  const at = new Date('2100-01-01T00:00:00.123Z');
  const id = await queuety.dispatch('ok').delay(at);
  await queuety.dispatch('ok').delay(new Date(0));
  expect([await worker.flush(), (await queuety.find(id)).availableAt]).toEqual([1, at]);
});

test('a job is sent without being awaited, with the payload as it was at the call', async () => {
  const { queuety } = await boot();
  const payload = { n: 1 };
  const pending = queuety.dispatch('a', payload).onQueue('early');
  payload.n = 2;
  await until(async () => (await queuety.list()).length > 0);
  expect(() => pending.onQueue('late')).toThrow('already been sent');
  expect(await queuety.list()).toMatchObject([{ id: await pending, queue: 'early', payload: { n: 1 } }]);
});

test('jobs that nobody awaited are stored before the app closes', async () => {
  const { queuety, close, tables } = await boot();
  for (const n of range(50)) queuety.dispatch('a', n);
  await close();
  expect(await (await boot({ tables })).queuety.stats()).toMatchObject({ pending: 50 });
});

test('a dispatch after the data source has closed rejects, and says so', async () => {
  const { queuety, close } = await boot();
  await close();
  await expect(queuety.dispatch('a')).rejects.toThrow('data source is closed');
});

test('hundreds of callers at once each get the id of their own job', async () => {
  const { queuety } = await boot();
  const ids = await Promise.all(range(500).map((n) => queuety.dispatch(`h${n % 3}`, n).delay(n % 2)));
  const payloads = new Map((await queuety.list({ limit: 1_000 })).map((job) => [job.id, job.payload]));
  expect(ids.map((id) => payloads.get(id))).toEqual(range(500));
});

test.each([
  ['an empty name', (queuety) => queuety.dispatch(' '), /handler.*' '/],
  ['a name that is no string', (queuety) => queuety.dispatch(undefined), /handler.*undefined/],
  ['a name that is too long', (queuety) => queuety.dispatch('x'.repeat(256)), /255 characters/],
  ['an item given to dispatch()', (queuety) => queuety.dispatch({ handler: 'a' }), /handler's name/],
  ['a queue with a control character', (queuety) => queuety.dispatch('a').onQueue('a\0'), /queue.*control/],
  ['a priority', (queuety) => queuety.dispatch('a').withPriority(4), /Urgent \(3\).*4/],
  ['a delay', (queuety) => queuety.dispatch('a').delay('soon'), /delay.*'30s'.*'soon'/],
  ['an invalid Date', (queuety) => queuety.dispatch('a').delay(new Date(NaN)), /valid Date/],
  ['zero attempts', (queuety) => queuety.dispatch('a').maxAttempts(0), /maxAttempts.*0/],
  ['a timeout of zero', (queuety) => queuety.dispatch('a').timeout(0), /timeout.*longer than 0/],
  ['a backoff', (queuety) => queuety.dispatch('a').backoff('cubic'), /'linear'.*'cubic'/],
  ['a backoff function', (queuety) => queuety.dispatch('a').backoff(succeed), /handler or job class/],
  ['an unknown way to be unique', (queuety) => queuety.dispatch('a').unique({ ttl: 1 }), /'ttl'.*key, while, replace/],
  ['a payload that is too big', (queuety) => queuety.dispatch('a', 'é'.repeat(600)), /maxPayloadBytes \(1000\)/],
  ['a payload with a function', (queuety) => queuety.dispatch('a', { to: [fail] }), /payload\.to\[0\] is a function/],
  [
    'a misspelt key',
    (queuety) => queuety.batch([...items('a', 2), { handler: 'a', max_attempts: 1 }]),
    /Item 2.*'maxAttempts'/,
  ],
  ['a batch that is no list', (queuety) => queuety.batch({ handler: 'a' }), /an array/],
])('%s is refused with its cause, and harms no dispatch beside it', async (_, send, message) => {
  const { queuety } = await boot({ options: { maxPayloadBytes: 1_000 } });
  const [before, error, after] = await Promise.all([
    queuety.dispatch('good'),
    send(queuety).catch((error) => error),
    queuety.dispatch('good'),
  ]);
  expect(error).toBeInstanceOf(QueuetyError);
  expect(error.message).toMatch(message);
  expect((await queuety.list()).map((job) => job.id)).toEqual([after, before]);
});

test('an empty batch gives no ids', async () => {
  expect(await (await boot()).queuety.batch([])).toEqual([]);
});

test('dispatchSync calls the handler now, with no row and no middleware', async () => {
  const { queuety } = await boot({
    handlers: { echo: (payload, job) => [payload, job.attempt, job.signal.aborted], fail },
    options: { middleware: [{ handle: fail }] },
  });
  expect(await queuety.dispatchSync('echo', { at: new Date(1) })).toEqual([{ at: new Date(1) }, 1, false]);
  await expect(queuety.dispatchSync('fail')).rejects.toThrow('boom');
  await expect(queuety.dispatchSync('absent')).rejects.toThrow("no handler named 'absent'");
  expect(await queuety.list()).toEqual([]);
});
