import { expect, test } from '@jest/globals';
import { Dispatchable, QueuetyJob } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { failOnce, items, range, succeed } from '../support/jobs.js';

class ChainFailed {
  calls = [];
  handle(job, error) {
    this.calls.push([job.handler, job.payload, job.status, error.message]);
  }
}

@QueuetyJob()
class Step extends Dispatchable {
  constructor(readonly label = 'default') {
    super();
  }
  handle() {}
}

const oldestFirst = async (queuety) => (await queuety.list()).reverse();

test('a chain runs in order whatever the priorities, and gives its first id', async () => {
  const order = [];
  const { queuety, worker } = await boot({ handlers: { note: (n) => void order.push(n) } });
  const first = await queuety
    .chain(range(4).map((n) => ({ handler: 'note', payload: n, priority: n, queue: n === 2 ? 'own' : undefined })))
    .onQueue('pipeline')
    .dispatch();
  const jobs = await oldestFirst(queuety);
  expect(jobs.map((job) => job.queue)).toEqual(['pipeline', 'pipeline', 'own', 'pipeline']);
  expect(jobs.map((job) => job.dependsOn)).toEqual([[], [first], [jobs[1].id], [jobs[2].id]]);
  await worker.flush();
  expect(order).toEqual([0, 1, 2, 3]);
});

test('after a burial, catch runs once and the rest wait for a retry', async () => {
  const { queuety, worker, app } = await boot({ handlers: { ok: succeed, flaky: failOnce }, providers: [ChainFailed] });
  await queuety
    .chain([{ handler: 'ok' }, { handler: 'flaky', payload: { n: 1 }, maxAttempts: 1 }, new Step()])
    .catch(ChainFailed);
  expect(await worker.flush()).toBe(2);
  expect((await oldestFirst(queuety)).map((job) => job.status)).toEqual(['completed', 'buried', 'pending']);
  await queuety.retryBuried();
  expect(await worker.flush()).toBe(2);
  expect(app.get(ChainFailed).calls).toEqual([['flaky', { n: 1 }, 'buried', 'boom']]);
  expect(await queuety.stats()).toMatchObject({ completed: 3, pending: 0, buried: 0 });
});

test('catch does not run for a failed attempt that is retried, or for a cancel', async () => {
  const { queuety, worker, app } = await boot({ handlers: { flaky: failOnce }, providers: [ChainFailed] });
  await queuety.chain(items('flaky', 2)).catch(ChainFailed);
  await queuety.cancel(await queuety.chain(items('flaky', 3)).catch(ChainFailed));
  await worker.flush({ ignoreDelays: true });
  expect(await queuety.stats()).toMatchObject({ completed: 2, cancelled: 3 });
  expect(app.get(ChainFailed).calls).toEqual([]);
});

test('a chain is stored once, however often it is awaited, and not before', async () => {
  const { queuety } = await boot();
  const chain = queuety.chain(items('ok', 2));
  expect(await queuety.list()).toEqual([]);
  expect(await chain.dispatch()).toBe(await chain);
  expect(await queuety.list()).toHaveLength(2);
  expect(() => chain.onQueue('late')).toThrow('already been sent');
});

test('withChain puts a new instance first, unless the list already starts with one', async () => {
  const { queuety } = await boot();
  await Step.withChain([new Step('b')])
    .onQueue('pipeline')
    .dispatch('a');
  await Step.withChain([new Step('c'), new Step('d')]).dispatch();
  await Step.withChain([{ handler: 'other', payload: { label: 'e' } }]).dispatch();
  const jobs = await oldestFirst(queuety);
  expect(jobs.map((job) => job.payload.label)).toEqual(['a', 'b', 'c', 'd', 'default', 'e']);
  expect(jobs[0].queue).toBe('pipeline');
});

test('a chain may wait for another job, and be run by a worker whose dispatcher lacked its handlers', async () => {
  const { queuety, tables } = await boot();
  const parent = await queuety.dispatch('note', 'parent').delay('1h');
  await queuety.chain([
    { handler: 'note', payload: 'a', after: parent },
    { handler: 'note', payload: 'b' },
  ]);
  const order = [];
  const note = (name, job) => void order.push(`${name} on ${job.queue}`);
  const { worker } = await boot({ tables, handlers: { note: [note, { queue: 'notes', concurrencyLimit: 1 }] } });
  await worker.flush({ ignoreDelays: true });
  expect(order).toEqual(['parent on notes', 'a on notes', 'b on notes']);
});

test('cancelling the head of a long chain cancels all of it', async () => {
  const { queuety } = await boot();
  await queuety.cancel(await queuety.chain(items('ok', 300)));
  expect(await queuety.stats()).toMatchObject({ pending: 0, cancelled: 300 });
});

test('a bad chain is refused with its cause, and nothing is stored', async () => {
  const { queuety } = await boot();
  await expect(queuety.chain([]).dispatch()).rejects.toThrow('at least one job');
  await expect(queuety.chain(items('ok', 2)).catch(ChainFailed).dispatch()).rejects.toThrow(/ChainFailed.*providers/);
  await expect(queuety.chain([new Step(), { handler: 'ok', delay: 'soon' }]).dispatch()).rejects.toThrow(
    /Item 1.*soon/,
  );
  await expect(queuety.chain(items('ok', 2, { unique: true })).dispatch()).rejects.toThrow('Remove unique');
  expect(await queuety.list()).toEqual([]);
});
