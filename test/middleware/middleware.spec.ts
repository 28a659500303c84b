import { expect, test } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import {
  Dispatchable,
  QueuetyHandler,
  QueuetyJob,
  RateLimited,
  ThrottlesExceptions,
  Timeout,
  WithoutOverlapping,
} from '../../lib/index.js';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, fail, holder, items, succeed, untilStats } from '../support/jobs.js';
import { aborted, sleep } from '../support/waiting.js';

function wrapped(name, handle, middleware) {
  @QueuetyHandler(name)
  class Wrapped {
    handle(payload, job) {
      return handle(payload, job);
    }
    middleware(payload) {
      return middleware(payload);
    }
  }
  return Wrapped;
}

const label = (name) => ({ handle: async (_, next) => `${name}(${await next()})` });

test("the first is outermost, and the module's instances and injected classes come before the job's", async () => {
  @Injectable()
  class Names {
    own = 'class';
  }
  @Injectable()
  class Injected {
    constructor(private readonly names: Names) {}
    handle(job, next) {
      return label(this.names.own).handle(job, next);
    }
  }
  @QueuetyJob()
  class Labelled extends Dispatchable {
    name = 'own';
    middleware() {
      return [label(this.name)];
    }
    handle() {
      return 'job';
    }
  }
  const { queuety, worker } = await boot({
    providers: [
      Names,
      wrapped(
        'work',
        () => 'handler',
        (name) => [label(name), label('last')],
      ),
    ],
    options: { middleware: [label('first'), Injected] },
  });
  await queuety.batch([new Labelled(), { handler: 'work', payload: 'payload' }]);
  await worker.flush();
  expect((await queuety.list()).map((job) => job.result)).toEqual([
    'first(class(payload(last(handler))))',
    'first(class(own(job)))',
  ]);
});

test('middleware may skip the handler, catch its error, or fail the attempt', async () => {
  const ways = [() => 'skipped', (_, next) => next().catch(() => 'caught'), fail];
  const { queuety, worker } = await boot({ providers: [wrapped('work', fail, (n) => [{ handle: ways[n] }])] });
  await queuety.batch(items('work', 3));
  await worker.flush();
  expect(await queuety.list()).toMatchObject([{ waitingFor: 'retry' }, { result: 'caught' }, { result: 'skipped' }]);
});

test('RateLimited holds jobs back for each key, with no attempt spent', async () => {
  const limit = (key) => [new RateLimited({ max: 2, window: '1h', key })];
  const { queuety, worker } = await boot({ providers: [wrapped('call', succeed, limit)] });
  await queuety.batch([...'aaaab'].map((payload) => ({ handler: 'call', payload, maxAttempts: 1 })));
  expect(await worker.flush({ ignoreDelays: true })).toBe(3);
  const waiting = { payload: 'a', attempts: 0, waitingFor: 'limit', errors: [] };
  expect(await queuety.list({ status: 'pending' })).toMatchObject([waiting, waiting]);
});

test('runOnce runs a job that is under middleware with limits', async () => {
  const limits = () => [new RateLimited({ max: 1, window: '1h' }), new WithoutOverlapping({ key: 'k' })];
  const { queuety, worker } = await boot({ providers: [wrapped('call', succeed, limits)] });
  await queuety.batch(items('call', 2));
  expect([await worker.runOnce(), await worker.runOnce()]).toEqual([true, false]);
  expect(await queuety.stats()).toMatchObject({ completed: 1, pending: 1 });
});

test('a limit that is changed in the code holds for the jobs that already wait', async () => {
  let max = 1;
  const { queuety, worker } = await boot({
    providers: [wrapped('call', succeed, () => [new RateLimited({ max, window: '100ms' })])],
  });
  await queuety.batch(items('call', 4));
  await worker.runOnce();
  max = 2;
  await worker.start(brisk);
  await untilStats(queuety, { completed: 4 });
  expect((await queuety.list()).map((job) => job.attempts)).toEqual([1, 1, 1, 1]);
});

test('WithoutOverlapping runs one job for each key, across handlers and workers, and drops none', async () => {
  const held = holder();
  const providers = ['a', 'b'].map((name) => wrapped(name, held.handle, (key) => [new WithoutOverlapping({ key })]));
  const setup = { providers, handlers: { probe: succeed }, options: { worker: brisk, maxAttempts: 1 } };
  const { queuety, tables } = await boot(setup);
  await boot({ ...setup, tables });
  await queuety.batch([...items('a', 2), ...items('b', 2), ...items('a', 2)]);
  await held.untilStarted(2);
  await afterNextLook(queuety);
  expect(held.started.map((job) => job.payload).sort()).toEqual([0, 1]);
  held.releaseAll();
  await untilStats(queuety, { completed: 7 });
});

test('WithoutOverlapping keeps the jobs of a key in order', async () => {
  const order = [];
  const note = (n) => sleep(1).then(() => void order.push(n));
  const { queuety, worker } = await boot({
    providers: [wrapped('note', note, () => [new WithoutOverlapping({ key: 'k' })])],
  });
  await queuety.batch(items('note', 40));
  expect(await worker.flush()).toBe(40);
  expect(order).toEqual([...order.keys()]);
});

test('ThrottlesExceptions lets successes through, and holds jobs back after too many failures', async () => {
  const throttle = () => [new ThrottlesExceptions({ max: 2, window: '1h' })];
  const { queuety, worker, query } = await boot({
    providers: [wrapped('call', (fails) => fails && fail(), throttle)],
    options: { maxAttempts: 1 },
  });
  for (const fails of [false, false, false, true, true, false]) {
    await queuety.dispatch('call', fails);
    await worker.flush();
  }
  expect(await queuety.stats()).toMatchObject({ completed: 3, buried: 2, pending: 1 });
  expect(await queuety.list({ limit: 1 })).toMatchObject([{ waitingFor: 'limit', attempts: 0 }]);
  await query('UPDATE @usage SET used_at = used_at - 3600000');
  expect(await worker.flush()).toBe(1);
});

test("Timeout fires the job's signal, and covers only what it wraps", async () => {
  const slowAfter = { handle: (_, next) => next().then(() => sleep(600)) };
  const { queuety, worker } = await boot({
    providers: [
      wrapped(
        'slow',
        (_, job) => aborted(job.signal),
        () => [new Timeout({ seconds: 0.02 })],
      ),
      wrapped('quick', succeed, () => [slowAfter, new Timeout({ seconds: 0.5 })]),
    ],
  });
  await queuety.batch([{ handler: 'quick' }, { handler: 'slow' }]);
  await worker.flush();
  expect(await queuety.list()).toMatchObject([{ errors: [{ name: 'TimeoutError' }] }, { status: 'completed' }]);
});

test('bad options are refused by name', () => {
  expect(() => new RateLimited({ max: 0, window: 1 })).toThrow('max in RateLimited');
  expect(() => new ThrottlesExceptions({ max: 1 })).toThrow('window in ThrottlesExceptions');
  expect(() => new WithoutOverlapping({ key: undefined })).toThrow('key in WithoutOverlapping');
  expect(() => new Timeout({ seconds: -1 })).toThrow('seconds in Timeout');
});
