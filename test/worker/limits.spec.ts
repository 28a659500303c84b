import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, fail, holder, items, range, succeed, untilStats } from '../support/jobs.js';
import { sleep, until, untilStatus } from '../support/waiting.js';

/** A working app whose handlers `hold` and `other` keep their jobs running until the test releases them. */
async function bootHolding(config = {}, options = {}) {
  const held = holder();
  const app = await boot({
    handlers: { hold: [held.handle, config], other: held.handle, probe: [succeed, { queue: 'probes' }] },
    options: { worker: brisk, ...options },
  });
  const expectRunning = async (ids) => {
    await until(() => ids.every((id) => held.running().includes(id)));
    await afterNextLook(app.queuety);
    expect(held.running()).toEqual(ids);
  };
  return { ...app, held, expectRunning };
}

test('a limit with no group applies to the handler, and waiting spends no attempt', async () => {
  const { queuety, held, expectRunning } = await bootHolding({ concurrencyLimit: 2 });
  const [a, b, c, d, other] = await queuety.batch([...items('hold', 4), { handler: 'other' }]);
  await expectRunning([a, b, other]);
  expect(await queuety.find(d)).toMatchObject({ status: 'pending', waitingFor: 'limit', attempts: 0 });
  held.release(b);
  await expectRunning([a, c, other]);
});

test('a group comes from the payload, is case-sensitive, and is shared between handlers and queues', async () => {
  const { queuety, held, expectRunning } = await bootHolding({
    concurrencyGroup: (p) => p.tenant,
    concurrencyLimit: 1,
  });
  const [a1, a2, upper] = await queuety.batch([...'aaA'].map((tenant) => ({ handler: 'hold', payload: { tenant } })));
  await expectRunning([a1, upper]);
  await queuety.cancel(a2);
  const guest = await queuety.dispatch('other').onQueue('elsewhere').concurrencyGroup('a', 1);
  await expectRunning([a1, upper]);
  held.release(a1);
  await expectRunning([upper, guest]);
});

test("where jobs disagree on a limit, each job's own value decides", async () => {
  const { queuety, expectRunning } = await bootHolding();
  const ids = [];
  for (const limit of [1, 1, 2, 2]) ids.push(await queuety.dispatch('hold').concurrencyGroup('g', limit));
  await expectRunning([ids[0], ids[2]]);
  const unlimited = await queuety.dispatch('hold').concurrencyGroup('g');
  await expectRunning([ids[0], ids[2], unlimited]);
});

test('with a limit of 1, two workers start jobs by priority and then in order, across handlers', async () => {
  const order = [];
  let [running, most] = [0, 0];
  const note = async (n) => {
    order.push(n);
    most = Math.max(most, ++running);
    await sleep(1);
    running--;
  };
  const handlers = { a: note, b: note };
  const first = await boot({ handlers });
  const second = await boot({ handlers, tables: first.tables });
  const group = { concurrencyGroup: 'g', concurrencyLimit: 1 };
  await first.queuety.batch([
    ...range(40).map((n) => ({ handler: n % 3 ? 'a' : 'b', payload: n, maxAttempts: 1 + (n % 2), ...group })),
    ...items('a', 3, { priority: 2, payload: 'high', ...group }),
  ]);
  await Promise.all([first.worker.start(brisk), second.worker.start(brisk)]);
  await untilStats(first.queuety, { completed: 43 });
  expect([order, most]).toEqual([['high', 'high', 'high', ...range(40)], 1]);
});

test.each([
  ['fails', (...args) => holder().handle(...args), (queuety) => queuety.dispatch('first').timeout('50ms')],
  ['is buried', fail, (queuety) => queuety.dispatch('first').maxAttempts(1)],
  ['snoozes', (_, job) => job.snooze('1h'), (queuety) => queuety.dispatch('first')],
])('a job that %s frees its place in the group', async (_, first, send) => {
  const { queuety, worker, query } = await boot({ handlers: { first, next: succeed } });
  await send(queuety).concurrencyGroup('g', 1);
  const next = await queuety.dispatch('next').concurrencyGroup('g', 1);
  await worker.flush();
  expect(await queuety.find(next)).toMatchObject({ status: 'completed' });
  expect(await query('SELECT holder FROM @usage')).toEqual([]);
});

test('a rate is counted for each key, shared between handlers, and not skipped by ignoreDelays', async () => {
  const { queuety, worker } = await boot({
    handlers: { sync: [succeed, { rateLimit: [2, '1h'], rateLimitKey: (tenant) => tenant }], other: succeed },
  });
  await queuety.batch([...'aaaabbbc'].map((payload) => ({ handler: 'sync', payload })));
  expect(await worker.flush({ ignoreDelays: true })).toBe(5);
  const [full, roomy] = [
    await queuety.dispatch('other').rateLimit(2, '1h', 'a'),
    await queuety.dispatch('other').rateLimit(2, '1h', 'c'),
  ];
  await queuety.batch(items('other', 3, { rateLimit: [2, '1h'] }));
  expect(await worker.flush()).toBe(3);
  expect(await queuety.find(full)).toMatchObject({ waitingFor: 'limit', attempts: 0 });
  expect(await queuety.find(roomy)).toMatchObject({ status: 'completed' });
});

test('a retry is a start too', async () => {
  const { queuety, worker } = await boot({ handlers: { fail: [fail, { rateLimit: [2, '1h'], maxAttempts: 5 }] } });
  await queuety.dispatch('fail');
  expect(await worker.flush({ ignoreDelays: true })).toBe(2);
});

test('a rate slides: no window holds more than its max, and the worker wakes when there is room', async () => {
  const { queuety } = await boot({
    handlers: { call: [succeed, { rateLimit: [3, '300ms'] }] },
    options: { worker: { pollInterval: '1h' } },
  });
  await queuety.batch(items('call', 10));
  await untilStats(queuety, { completed: 10 });
  const starts = (await queuety.list()).map((job) => +job.startedAt).sort((a, b) => a - b);
  expect(starts.slice(3).filter((at, index) => at - starts[index] < 300)).toEqual([]);
});

test('the record of a rate goes away once its key is idle', async () => {
  const { queuety, worker, query } = await boot({ handlers: { call: succeed } });
  await queuety.dispatch('call').rateLimit(5, '1h', 'tenant');
  await worker.flush();
  expect(await query('SELECT holder FROM @usage')).toHaveLength(1);
  await query('UPDATE @usage SET expires_at = 1');
  await queuety.dispatch('call');
  await worker.flush();
  expect(await query('SELECT holder FROM @usage')).toEqual([]);
});

test('a job under several limits waits for all, and takes nothing while it waits', async () => {
  const { queuety, held, expectRunning } = await bootHolding();
  const first = await queuety.dispatch('hold').concurrencyGroup('g', 1);
  await expectRunning([first]);
  const both = await queuety.dispatch('hold').concurrencyGroup('g', 1).rateLimit(1, '1h', 'api');
  const rated = await queuety.dispatch('hold').rateLimit(1, '1h', 'api');
  await expectRunning([first, rated]);
  held.release(first);
  await expectRunning([rated]);
  expect(await queuety.find(both)).toMatchObject({ waitingFor: 'limit' });
});

test.each([
  ['queue', { queues: { default: 5 } }, {}],
  ['group', { groups: { g: 5 } }, { concurrencyGroup: 'g' }],
])(
  "a %s's budget bounds the cost of its running jobs, and cheap ones do not starve a costly one",
  async (_, budgets, config) => {
    const { queuety, held, expectRunning } = await bootHolding(config, { budgets });
    const [a, b, costly, c, d] = await queuety.batch(
      [2, 2, 4, undefined, undefined].map((costUnits) => ({ handler: 'hold', costUnits })),
    );
    await expectRunning([a, b]);
    held.release(a);
    await expectRunning([b]);
    held.release(b);
    await expectRunning([costly, c]);
    held.release(costly);
    await expectRunning([c, d]);
  },
);

test('a job that costs more than the whole budget runs alone', async () => {
  const { queuety, held, expectRunning } = await bootHolding({}, { budgets: { queues: { default: 3 } } });
  const [before, huge, after] = await queuety.batch([1, 10, 1].map((costUnits) => ({ handler: 'hold', costUnits })));
  await expectRunning([before]);
  held.release(before);
  await expectRunning([huge]);
  held.release(huge);
  await expectRunning([after]);
});

test('a costly job that is cancelled while it waits no longer holds the budget', async () => {
  const { queuety, expectRunning } = await bootHolding({}, { budgets: { queues: { default: 3 } } });
  const [first, costly, cheap] = await queuety.batch([1, 3, 1].map((costUnits) => ({ handler: 'hold', costUnits })));
  await expectRunning([first]);
  await queuety.cancel(costly);
  await expectRunning([first, cheap]);
});

test("the worker's limits and budgets hold for jobs from a dispatcher that knows of neither", async () => {
  const { tables, expectRunning } = await bootHolding({ concurrencyLimit: 1 }, { budgets: { queues: { heavy: 4 } } });
  const { queuety } = await boot({ tables });
  const ids = await queuety.batch([...items('hold', 3), ...items('other', 3, { queue: 'heavy', costUnits: 2 })]);
  await expectRunning([ids[0], ids[3], ids[4]]);
});

test('thousands of waiting jobs and hundreds of full keys hold up no other key', async () => {
  const { queuety, worker } = await boot({
    handlers: { sync: [succeed, { rateLimit: [1, '1h'], rateLimitKey: (tenant) => tenant }] },
  });
  await queuety.batch([...range(3_000).map((n) => n % 300), 'last'].map((payload) => ({ handler: 'sync', payload })));
  expect(await worker.flush()).toBe(301);
  expect(await queuety.list({ limit: 1 })).toMatchObject([{ payload: 'last', status: 'completed' }]);
});

test('a key function that throws, or gives no key, fails that job only', async () => {
  const { queuety } = await boot({
    handlers: { sync: [succeed, { concurrencyGroup: (payload) => payload.tenant, concurrencyLimit: 1 }] },
    options: { worker: brisk },
  });
  const ids = await queuety.batch([null, {}, { tenant: 7 }].map((payload) => ({ handler: 'sync', payload })));
  for (const id of ids.slice(0, 2))
    expect((await untilStatus(queuety, id, 'buried')).errors[0].message).toContain("concurrencyGroup of 'sync'");
  await untilStatus(queuety, ids[2], 'completed');
});

test('a zero, negative or fractional limit is refused by name', async () => {
  const { queuety } = await boot();
  for (const bad of [0, -1, 1.5]) {
    await expect(queuety.dispatch('a').concurrencyGroup('g', bad)).rejects.toThrow(/concurrencyLimit.*whole number/);
    await expect(queuety.dispatch('a').rateLimit(bad, 1)).rejects.toThrow(/max of rateLimit/);
    await expect(queuety.dispatch('a').costUnits(bad)).rejects.toThrow(/costUnits/);
    expect(() => queuety.register('a', succeed, { concurrencyLimit: bad })).toThrow(/concurrencyLimit.*'a'/);
  }
  await expect(queuety.dispatch('a').rateLimit(1, 0)).rejects.toThrow(/window of rateLimit/);
  expect(await queuety.list()).toEqual([]);
});
