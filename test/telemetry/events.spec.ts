import { expect, test } from '@jest/globals';
import { OnQueuetyEvent, WithoutOverlapping } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { brisk, fail, holder, items, succeed } from '../support/jobs.js';
import { gate, until } from '../support/waiting.js';

async function bootListening({ providers = [], ...rest } = {}) {
  const events = [];
  class Listener {}
  for (const name of ['started', 'completed', 'attemptFailed', 'buried', 'cancelled', 'recovered']) {
    Listener.prototype[name] = (event) => events.push({ name, ...event });
    OnQueuetyEvent(name)(Listener.prototype, name);
  }
  const app = await boot({ ...rest, providers: [...providers, Listener] });
  return { ...app, events, names: () => events.map(({ name }) => name) };
}

test.each([
  ['returns', () => 'done'],
  ['commits', (_, job) => job.commit(() => 'done')],
])('a job that %s is started and completed', async (_, work) => {
  const { queuety, worker, events } = await bootListening({ handlers: { work } });
  const id = await queuety.dispatch('work', 'hello');
  await worker.flush();
  expect(events).toMatchObject([
    { name: 'started', job: { id, status: 'processing', payload: 'hello', attempts: 1 } },
    { name: 'completed', job: await queuety.find(id), result: 'done', durationMs: expect.any(Number) },
  ]);
});

test('each failed attempt, and then the burial, come with the error that was thrown', async () => {
  const error = new RangeError('boom');
  const { queuety, worker, events, names } = await bootListening({ handlers: { work: () => Promise.reject(error) } });
  await queuety.dispatch('work').maxAttempts(2);
  await worker.flush({ ignoreDelays: true });
  expect(names()).toEqual(['started', 'attemptFailed', 'started', 'attemptFailed', 'buried']);
  expect([events[1].job.status, events[4].job.status]).toEqual(['pending', 'buried']);
  expect(events[4].error).toBe(error);
});

test('a job that middleware holds back is not started until its handler is', async () => {
  const { queuety, worker, names } = await bootListening({
    handlers: { work: succeed },
    options: { middleware: [new WithoutOverlapping({ key: 'k' })] },
  });
  await queuety.dispatch('work');
  await worker.flush();
  expect(names()).toEqual(['started', 'completed']);
});

test('cancelled is heard for a running job and for those that wait for it', async () => {
  const held = holder();
  const { queuety, events, names } = await bootListening({
    handlers: { hold: held.handle },
    options: { worker: brisk },
  });
  const id = await queuety.chain(items('hold', 2));
  await held.untilStarted();
  await queuety.cancel(id);
  await until(() => events.length === 3);
  expect([names(), events[1].job]).toMatchObject([['started', 'cancelled', 'cancelled'], { id, status: 'cancelled' }]);
});

test('recovered is heard by the app that recovers the job, which hears nothing of the other', async () => {
  const held = holder();
  const { tables, query } = await boot({
    handlers: { hold: held.handle },
    options: { worker: { ...brisk, lease: '1h' } },
  });
  const { queuety, events } = await bootListening({ tables });
  const id = await queuety.dispatch('hold');
  await held.untilStarted();
  await query('UPDATE @workers SET expires_at = 1');
  await queuety.recover();
  expect(events).toMatchObject([
    { name: 'recovered', job: { id, status: 'pending' }, error: { name: 'WorkerLostError' } },
  ]);
});

test('a listener that throws, rejects or hangs harms no job and no other listener', async () => {
  class Broken {
    @OnQueuetyEvent('started') throws() {
      fail();
    }
    @OnQueuetyEvent('completed') async rejects() {
      fail();
    }
    @OnQueuetyEvent('started') hangs() {
      return gate().opened;
    }
  }
  const { queuety, worker, names, logs } = await bootListening({ handlers: { work: succeed }, providers: [Broken] });
  await queuety.dispatch('work');
  await worker.flush({ throwOnFailure: true });
  expect(names()).toEqual(['started', 'completed']);
  expect(logs.filter((line) => /^error: A listener.*boom/.test(line))).toHaveLength(2);
  expect(() => OnQueuetyEvent('failed')(Broken.prototype, 'throws')).toThrow(/Broken.*'attemptFailed'.*'failed'/);
});

test('failures are logged on one line, successes only at debug level, and payloads never', async () => {
  const bad = () => Promise.reject(new Error('first\nforged \x1b[31m'));
  const { queuety, worker, logs } = await boot({ handlers: { ok: (payload) => payload, bad } });
  logs.length = 0;
  await queuety.batch(['ok', 'bad'].map((handler) => ({ handler, payload: 'secret', maxAttempts: 2 })));
  await worker.flush({ ignoreDelays: true });
  expect(logs.toSorted()).toEqual([
    expect.stringMatching(/^debug: .*completed/),
    expect.stringMatching(/^error: .*\(bad\).*buried.*first.*forged/),
    expect.stringMatching(/^warn: .*\(bad\).*attempt 1 of 2/),
  ]);
  expect(logs.join()).not.toMatch(/secret|\p{Cc}/u);
});
