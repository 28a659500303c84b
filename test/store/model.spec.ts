import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { boot } from '../support/app.js';
import { fail, succeed } from '../support/jobs.js';
import { Model } from './model.js';

const failures = fc.constantFrom(0, 0, 1, 2);
const pick = fc.nat(7);
const step = (name, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), ...fields }),
});
const steps = fc.array(
  fc.oneof(
    step(
      'dispatch',
      { failures, key: fc.constantFrom(undefined, 'a', 'b'), parents: fc.array(pick, { maxLength: 2 }) },
      4,
    ),
    step('chain', { members: fc.array(failures, { minLength: 1, maxLength: 3 }) }),
    step(
      'batch',
      { members: fc.array(failures, { minLength: 1, maxLength: 3 }), parents: fc.array(pick, { maxLength: 1 }) },
      2,
    ),
    step('runOnce', {}, 3),
    step('flush'),
    step('retry', { pick }, 4),
    step('cancel', { pick }, 2),
    step('delete', { pick }),
    step('purge', { status: fc.constantFrom('completed', 'buried', 'cancelled') }),
  ),
  { minLength: 20, maxLength: 40 },
);

const recent = (jobs, pick) => jobs[jobs.length - 1 - (pick % jobs.length)];
const parentsOf = (model, picks) => [...new Set(picks.flatMap((pick) => recent(model.stored, pick) ?? []))];
const idsOf = (jobs) => jobs.map((job) => job.id);
const newestIds = async (queuety, limit) => idsOf(await queuety.list({ limit })).reverse();

/** Each does one thing to both the queue and the model, and compares their answers. */
const actions = {
  async dispatch({ queuety, model }, { failures, key, parents: picks }) {
    const parents = parentsOf(model, picks);
    const [id] = await queuety.batch([
      { handler: 'work', payload: failures, after: idsOf(parents), unique: key && { key } },
    ]);
    if (model.holderOf(key)) expect(id).toBe(model.holderOf(key).id);
    else model.add(id, { failures, key, parents });
  },
  async chain({ queuety, model }, { members }) {
    await queuety.chain(members.map((payload) => ({ handler: 'work', payload })));
    let parents = [];
    for (const [index, id] of (await newestIds(queuety, members.length)).entries())
      parents = [model.add(id, { failures: members[index], parents })];
  },
  async batch({ queuety, model, Report }, { members, parents: picks }) {
    const parents = parentsOf(model, picks);
    const { id } = await queuety
      .createBatch(members.map((payload) => ({ handler: 'work', payload, queue: 'default', after: idsOf(parents) })))
      .onQueue('callbacks')
      .onSuccess(Report, 'success')
      .onFailure(Report, 'failure')
      .onFinish(Report, 'finish');
    const ids = await newestIds(queuety, members.length);
    const jobs = ids.map((id, index) => model.add(id, { failures: members[index], parents }));
    const batch = model.addBatch(id);
    for (const job of jobs) job.batch = batch;
    model.settle();
  },
  async runOnce({ worker, model }) {
    const [next] = model.runnable;
    expect(await worker.runOnce()).toBe(!!next);
    if (next) model.run(next);
  },
  async flush({ worker, model }) {
    let attempts = 0;
    for (; model.runnable.length > 0; attempts++) model.run(model.runnable[0]);
    expect(await worker.flush()).toBe(attempts);
  },
  async retry({ queuety, model }, { pick }) {
    const job = recent(model.jobs, pick);
    const refused = (error) => (error.message.includes('holds its key') ? 'refused' : error);
    if (job) expect(await queuety.retry(job.id).catch(refused)).toBe(model.retry(job));
  },
  async cancel({ queuety, model }, { pick }) {
    const job = recent(model.jobs, pick);
    if (job) expect(await queuety.cancel(job.id)).toBe(model.cancel(job));
  },
  async delete({ queuety, model }, { pick }) {
    const job = recent(model.jobs, pick);
    if (job) expect(await queuety.delete(job.id)).toBe(model.remove(job));
  },
  async purge({ queuety, model }, { status }) {
    const jobs = model.stored.filter((job) => job.status === status);
    for (const job of jobs) model.remove(job);
    expect(await queuety.purge({ status })).toBe(jobs.length);
  },
};

async function compare({ queuety, worker, model, calls }) {
  // Workers are what applies a parent's end to a child that was dispatched by itself.
  await worker.flush({ queues: ['callbacks'] });
  const summary = ({ id, status, attempts }) => ({ id, status, attempts });
  expect((await queuety.list({ limit: 1_000 })).reverse().map(summary)).toEqual(model.stored.map(summary));
  expect(await queuety.stats()).toMatchObject(model.stats());
  for (const batch of model.batches) {
    expect(
      calls
        .filter(({ id }) => id === batch.id)
        .map(({ name }) => name)
        .sort(),
    ).toEqual([...batch.fired].sort());
    if (model.stored.some((job) => job.batch === batch))
      expect(await queuety.findBatch(batch.id)).toMatchObject(model.countsOf(batch));
  }
}

test('random sequences of operations agree with the model, and strand nothing', async () => {
  const calls = [];
  class Report {
    handle({ id }, name) {
      calls.push({ id, name });
    }
  }
  const { queuety, worker } = await boot({
    handlers: { work: (failures, job) => (job.attempt <= failures ? fail() : job.id % 2 && job.commit(succeed)) },
    providers: [Report],
    options: { maxAttempts: 1 },
  });
  const play = async (steps) => {
    const world = { queuety, worker, model: new Model(), calls, Report };
    try {
      for (const { name, ...fields } of steps) {
        await actions[name](world, fields);
        await compare(world);
      }
      for (let round = 0; round < 200 && (await queuety.retryBuried()) + (await worker.flush()) > 0; round++);
      expect(await queuety.stats()).toMatchObject({ pending: 0, processing: 0, buried: 0 });
    } finally {
      for (const { id } of await queuety.list({ limit: 1_000 })) await queuety.delete(id);
      await worker.flush();
    }
  };
  await fc.assert(fc.asyncProperty(steps, play), {
    seed: 7,
    numRuns: 10,
    interruptAfterTimeLimit: 200_000,
    markInterruptAsFailure: true,
  });
}, 240_000);
