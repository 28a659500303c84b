import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { boot } from '../support/app.js';
import { brisk, fail, range, succeed } from '../support/jobs.js';
import { sleep, until } from '../support/waiting.js';

const sometimes = (...values) => fc.constantFrom(undefined, undefined, ...values);
const member = fc.record({
  handler: fc.constantFrom('plain', 'serial'),
  payload: fc.record({ fails: fc.constantFrom(0, 0, 1, 2), ms: fc.constantFrom(0, 0, 5), commits: fc.boolean() }),
  priority: sometimes(2),
  delay: sometimes('20ms'),
  concurrencyGroup: sometimes('g'),
  costUnits: sometimes(2),
});
const step = fc.record({
  name: fc.constantFrom(...'unique unique after after chain batch retry retry cancel delete purge'.split(' ')),
  members: fc.array(member, { minLength: 1, maxLength: 4 }),
  unique: fc.record({ key: fc.nat(2), while: sometimes('pending'), replace: sometimes(true) }),
  pick: fc.nat(15),
});

test('operations that race with each other and with two workers leave the counts exact and nothing behind', async () => {
  const finishes = [];
  const running = new Set();
  const overlaps = [];
  async function work({ fails, ms, commits }, job) {
    const key = job.handler === 'serial' ? 'serial' : job.id;
    if (running.has(key)) overlaps.push(job.id);
    running.add(key);
    if (ms) await sleep(ms);
    running.delete(key);
    if (job.attempt <= fails) fail();
    if (commits) await job.commit(succeed);
  }
  class Finished {
    handle({ id }) {
      finishes.push(id);
    }
  }
  const serial = { concurrencyGroup: 'serial', concurrencyLimit: 1 };
  const setup = {
    handlers: { plain: work, serial: [work, serial] },
    providers: [Finished],
    options: { worker: brisk, maxAttempts: 2, backoff: [0], budgets: { groups: { g: 3 } } },
  };
  const first = await boot(setup);
  const { queuety, tables, query } = first;
  const apps = [first, await boot({ ...setup, tables }), await boot({ tables, providers: [Finished] })];

  const ids = [await queuety.dispatch('plain', {})];
  const batches = [];
  const allowing = (pattern) => (error) => pattern.test(error.message) || Promise.reject(error);
  async function play(queuety, { name, members, unique, pick }) {
    const target = ids.at(-1 - (pick % ids.length));
    const jobs = members.map((job) => (job.handler === 'serial' ? { ...job, concurrencyGroup: undefined } : job));
    const send = (more) => queuety.batch(jobs.map((job) => ({ ...job, ...more }))).then((sent) => ids.push(...sent));
    if (name === 'unique') await send({ unique });
    else if (name === 'after') await send({ after: target }).catch(allowing(/does not exist/));
    else if (name === 'chain') ids.push(await queuety.chain(jobs));
    else if (name === 'batch') batches.push((await queuety.createBatch(jobs).onFinish(Finished)).id);
    else if (name === 'purge') await queuety.purge({ status: ['completed', 'buried', 'cancelled'][pick % 3] });
    else await queuety[name](target + (pick % 2)).catch(allowing(/holds its key/));
  }
  await Promise.all(
    range(6).map(async (seed) => {
      for (const each of fc.sample(step, { seed, numRuns: 30 })) await play(apps[seed % 3].queuety, each);
    }),
  );

  await until(
    async () => {
      await queuety.retryBuried();
      const { pending, processing, buried } = await queuety.stats();
      return pending + processing + buried === 0 && finishes.length >= batches.length;
    },
    { timeoutMs: 90_000 },
  );
  await apps[1].worker.stop();
  await first.worker.stop();
  await first.worker.flush();
  const jobs = await queuety.list({ limit: 10_000 });
  const count = (status) => jobs.filter((job) => job.status === status).length;
  expect(await queuety.stats()).toMatchObject({ completed: count('completed'), cancelled: count('cancelled') });
  expect([overlaps, finishes.sort()]).toEqual([[], batches.sort()]);
  for (const batch of await Promise.all(batches.map((id) => queuety.findBatch(id))))
    expect(batch?.pending ?? 0).toBe(0);
  expect(jobs.flatMap((job) => job.errors).filter(({ message }) => message !== 'boom')).toEqual([]);
  for (const table of ['jobs', 'keys', 'edges', 'usage WHERE expires_at IS NULL'])
    expect(await query(`SELECT * FROM @${table}`)).toEqual([]);
  expect(
    apps.flatMap(({ logs }) => logs).filter((line) => /^(warn|error): (?!.*boom|A data source)/.test(line)),
  ).toEqual([]);
}, 180_000);
