import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { brisk, fail, items, succeed, untilStats } from '../support/jobs.js';

const DAY_MS = 86_400_000;

/** An app with one pending job and, in each finished status, one job from 8 days ago and one from now. */
async function bootWithHistory(options = {}) {
  const handlers = { ok: succeed, bad: [fail, { maxAttempts: 1 }] };
  const { queuety, worker, query, tables } = await boot({ handlers, options: { retention: false } });
  await queuety.dispatch('ok').delay('1y');
  for (const ageMs of [8 * DAY_MS, 0]) {
    await queuety.batch([{ handler: 'ok' }, { handler: 'bad' }]);
    await queuety.cancel(await queuety.dispatch('ok'));
    await worker.flush();
    await query(`UPDATE @history SET finished_at = finished_at - ${ageMs}`);
    await query(`UPDATE @bundles SET age = age - ${ageMs}`);
  }
  return boot({ tables, handlers, options });
}

test.each([
  [undefined, undefined, [1, 2, 1]],
  [false, undefined, [2, 2, 2]],
  [{ completed: false, buried: '1d' }, undefined, [2, 1, 1]],
  [undefined, { olderThan: '9d' }, [2, 2, 2]],
  [undefined, { olderThan: 0 }, [0, 2, 0]],
  [undefined, { status: 'buried' }, [2, 0, 2]],
  [false, { status: 'cancelled', olderThan: '1d' }, [2, 2, 1]],
])('with retention %j, purge(%j) leaves %j completed, buried and cancelled', async (retention, options, left) => {
  const { queuety } = await bootWithHistory({ retention });
  const [completed, buried, cancelled] = left;
  expect(await queuety.purge(options)).toBe(6 - completed - buried - cancelled);
  expect(await queuety.stats()).toMatchObject({ completed, buried, cancelled, pending: 1 });
  expect(await queuety.list()).toHaveLength(1 + completed + buried + cancelled);
});

test('an idle worker prunes in the background', async () => {
  const { queuety } = await bootWithHistory({ retention: { completed: '100ms' }, worker: brisk });
  await untilStats(queuety, { completed: 0, cancelled: 1 });
  expect(await queuety.stats()).toMatchObject({ buried: 2, pending: 1 });
});

test('a purge of many pages counts each job once, even from two apps at once, and no id is used again', async () => {
  const { queuety, worker, tables } = await boot({ handlers: { ok: succeed } });
  const other = await boot({ tables });
  const ids = await queuety.batch(items('ok', 5_200));
  await worker.flush();
  const counts = await Promise.all([queuety, other.queuety].map((each) => each.purge({ olderThan: 0 })));
  expect([counts[0] + counts[1], await queuety.stats(), await queuety.list()]).toMatchObject([
    5_200,
    { completed: 0 },
    [],
  ]);
  expect(await queuety.dispatch('ok')).toBeGreaterThan(ids.at(-1));
});

test('purge() refuses a status in which jobs have not ended', async () => {
  const { queuety } = await boot();
  await expect(queuety.purge({ status: 'pending' })).rejects.toThrow(/'completed'.*'pending'/);
});
