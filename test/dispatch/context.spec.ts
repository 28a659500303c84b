import { AsyncLocalStorage } from 'node:async_hooks';
import { expect, test } from '@jest/globals';
import { QueuetyHandler } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { brisk, fail, items, range } from '../support/jobs.js';
import { sleep } from '../support/waiting.js';

const storage = new AsyncLocalStorage();
const context = { capture: () => storage.getStore(), run: (value, fn) => storage.run(value, fn) };
const whose = () => sleep(1).then(() => storage.getStore() ?? 'nobody');

test('each job gets the context of its own dispatch, and never that of whoever started the worker', async () => {
  const { queuety, worker } = await boot({ handlers: { whose }, options: { context } });
  await storage.run('starter', () => worker.start(brisk));
  const ids = await Promise.all([
    ...range(20).map((n) => storage.run({ n, at: new Date(n) }, () => queuety.dispatch('whose'))),
    queuety.dispatch('whose'),
  ]);
  expect(await Promise.all(ids.map((id) => queuety.result(id)))).toEqual([
    ...range(20).map((n) => ({ n, at: new Date(n) })),
    'nobody',
  ]);
});

test('retries, middleware, hooks, callbacks and jobs dispatched from a job all get it', async () => {
  const seen = [];
  const note = (where) => void seen.push(`${where}: ${storage.getStore()}`);
  @QueuetyHandler('doomed', { maxAttempts: 2 })
  class Doomed {
    middleware() {
      return [{ handle: (_, next) => (note('middleware'), next()) }];
    }
    handle() {
      note('attempt');
      fail();
    }
    async failed() {
      note('failed');
      await queuety.dispatch('child');
    }
  }
  class Callback {
    handle() {
      note('callback');
    }
  }
  const { queuety, worker } = await boot({
    handlers: { child: () => note('child') },
    providers: [Doomed, Callback],
    options: { context },
  });
  await storage.run('chain', () => queuety.chain(items('doomed', 1)).catch(Callback));
  await storage.run('batch', () => queuety.createBatch(items('doomed', 1)).onFinish(Callback));
  await worker.flush({ ignoreDelays: true });
  const places = ['middleware', 'middleware', 'attempt', 'attempt', 'failed', 'child', 'callback'];
  expect(seen.sort()).toEqual(places.flatMap((where) => [`${where}: chain`, `${where}: batch`]).sort());
});

test('unique jobs of two tenants never collide, unless they give a key', async () => {
  const { queuety } = await boot({ options: { context } });
  const send = (tenant, options) => storage.run(tenant, () => queuety.dispatch('sync', 1).unique(options));
  const id = await send('a');
  expect([await send('a'), (await send('b')) === id]).toEqual([id, false]);
  expect(await send('a', { key: 'k' })).toBe(await send('b', { key: 'k' }));
});

test('scope narrows the comparison to the tenant', async () => {
  const { queuety } = await boot({ options: { context: { ...context, scope: ({ tenant }) => tenant } } });
  const send = (tenant, request) => storage.run({ tenant, request }, () => queuety.dispatch('sync').unique());
  const id = await send('a', 1);
  expect([await send('a', 2), (await send('b', 1)) === id]).toEqual([id, false]);
});

test('a replaced payload brings its own context', async () => {
  const { queuety, worker } = await boot({ handlers: { whose }, options: { context } });
  const send = (tenant) => storage.run(tenant, () => queuety.dispatch('whose').unique({ key: 'k', replace: true }));
  await send('a');
  const id = await send('b');
  await worker.flush();
  expect(await queuety.result(id)).toBe('b');
});

test("a handler's enterWith() does not reach the next job", async () => {
  const { queuety, worker } = await boot({ handlers: { whose, enter: () => storage.enterWith('leak') } });
  const ids = await queuety.batch(range(30).map((n) => ({ handler: n % 2 ? 'whose' : 'enter' })));
  await worker.flush();
  expect(await queuety.result(ids.at(-1))).toBe('nobody');
});

test('a capture that throws rejects the dispatch, and a run that throws fails the attempt', async () => {
  const capture = () => storage.getStore() ?? fail();
  const { queuety, worker } = await boot({ handlers: { whose }, options: { context: { capture, run: fail } } });
  await expect(queuety.dispatch('whose')).rejects.toThrow('boom');
  await storage.run('a', () => queuety.dispatch('whose'));
  await worker.flush();
  expect(await queuety.list()).toMatchObject([{ status: 'pending', errors: [{ message: 'boom' }] }]);
});
