import { expect, test } from '@jest/globals';
import { QueuetyHandler, QueuetySchedule } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, holder, succeed, untilStats } from '../support/jobs.js';
import { until } from '../support/waiting.js';

const HOUR_MS = 3_600_000;
const rewind = ({ query }, hours) => query(`UPDATE @schedules SET next_at = next_at - ${hours * HOUR_MS}`);

/** A provider named `Reports`, as one release of an app has it. */
function reports(options, calls) {
  class Reports {
    @QueuetySchedule(options)
    nightly(payload) {
      calls.push(payload);
    }
  }
  return Reports;
}

test.each([
  ['none', []],
  [undefined, [2]],
  ['all', [0, 1, 2]],
])('after three missed ticks, catchUp %p fires ticks %j, each with its own time', async (catchUp, fired) => {
  const times = [];
  const app = await boot({ handlers: { report: (_, job) => void times.push(+job.scheduledFor) } });
  await app.queuety.schedule('hourly', { handler: 'report', every: '1h', overlap: 'allow', catchUp });
  await rewind(app, 3.5);
  const [{ nextRunAt }] = await app.queuety.schedules();
  await app.worker.flush();
  expect(times).toEqual(fired.map((tick) => +nextRunAt + tick * HOUR_MS));
  expect(await app.queuety.schedules()).toMatchObject([{ nextRunAt: new Date(+nextRunAt + 3 * HOUR_MS) }]);
});

test.each([
  [undefined, { processing: 1, pending: 0 }, 1],
  ['buffer', { processing: 1, pending: 1 }, 2],
  ['allow', { processing: 3, pending: 0 }, 3],
])('with overlap %p, two more ticks during a run leave %j', async (overlap, counts, runs) => {
  const held = holder();
  const app = await boot({ handlers: { report: held.handle, probe: succeed }, options: { worker: brisk } });
  await app.queuety.schedule('hourly', { handler: 'report', every: '1h', overlap });
  for (let tick = 0; tick < 3; tick++) {
    await rewind(app, 1);
    await until(async () => (await app.queuety.schedules())[0].nextRunAt > Date.now());
    await held.untilStarted();
  }
  await afterNextLook(app.queuety);
  await untilStats(app.queuety, counts);
  held.releaseAll();
  await untilStats(app.queuety, { processing: 0, pending: 0 });
  expect(held.started).toHaveLength(runs);
});

test('a decorated handler fires by the clock, once for each tick across two apps, with its config', async () => {
  const ticks = [];
  @QueuetySchedule({ every: '100ms', payload: { at: new Date(1) }, overlap: 'allow', catchUp: 'all' })
  @QueuetyHandler('beat', { queue: 'beats' })
  class Beat {
    handle(payload, job) {
      ticks.push({ payload, queue: job.queue, at: +job.scheduledFor });
    }
  }
  const first = await boot({ providers: [Beat], options: { worker: { pollInterval: '1h' } } });
  const second = await boot({ providers: [Beat], options: { worker: { pollInterval: '1h' } }, tables: first.tables });
  const before = ticks.length;
  await until(() => ticks.length > before + 5);
  await Promise.all([first.worker.stop(), second.worker.stop()]);
  await first.worker.flush();
  ticks.sort((a, b) => a.at - b.at);
  expect(ticks).toEqual(
    ticks.map((_, n) => ({ payload: { at: new Date(1) }, queue: 'beats', at: ticks[0].at + n * 100 })),
  );
});

test("a schedule follows the code as it is changed and removed, and another app's keeps firing", async () => {
  const [calls, othersCalls] = [[], []];
  const other = await boot({ providers: [reports({ every: '1h', name: 'other', payload: 'other' }, othersCalls)] });
  const deploy = async (...providers) => {
    const app = await boot({ tables: other.tables, providers });
    for (const { worker } of [other, app]) await worker.flush();
    await rewind(app, 24);
    for (const { worker } of [other, app]) await worker.flush();
    await app.close();
  };
  await deploy(reports({ every: '1h', payload: 'first' }, calls));
  await deploy(reports({ cron: '0 3 * * *', timezone: 'Asia/Tokyo', payload: 'second' }, calls));
  await deploy();
  expect([calls, othersCalls.length, await other.queuety.stats()]).toMatchObject([
    ['first', 'second'],
    3,
    { pending: 0 },
  ]);
  await other.worker.start();
  expect(await other.queuety.schedules()).toMatchObject([
    { name: 'Reports.nightly', cron: '0 3 * * *', timezone: 'Asia/Tokyo', dormant: true },
    { name: 'other', dormant: false },
  ]);
});

test('a method has one schedule, also where its provider stands in for a base class', async () => {
  const calls = [];
  const Base = reports({ every: '1h' }, calls);
  class Special extends Base {}
  const app = await boot({ providers: [{ provide: Base, useClass: Special }] });
  await app.worker.flush();
  await rewind(app, 1);
  await app.worker.flush();
  expect(calls).toHaveLength(1);
});

test('schedule() keeps the next tick unless the times change, and unschedule() ends it', async () => {
  const app = await boot({ handlers: { report: (payload) => payload } });
  const { queuety, worker } = app;
  await queuety.schedule('hourly', { handler: 'report', every: '1h', payload: 'old' });
  await rewind(app, 1);
  await queuety.schedule('hourly', { handler: 'report', every: 3_600, payload: 'new' });
  await worker.flush();
  expect(await queuety.list()).toMatchObject([{ result: 'new' }]);
  await rewind(app, 1);
  await queuety.schedule('hourly', { handler: 'report', every: '2h' });
  expect(await worker.flush()).toBe(0);
  await rewind(app, 2);
  expect([await queuety.unschedule('hourly'), await queuety.unschedule('hourly'), await worker.flush()]).toEqual([
    true,
    false,
    0,
  ]);
});

test.each([
  [{ cron: 'every day' }, /cron.*'every day'/],
  [{ cron: '61 * * * *' }, /cron.*'61 \* \* \* \*'/],
  [{ cron: '0 0 30 2 *' }, /never fires/],
  [{ cron: '0 3 * * *', timezone: 'Mars/Olympus' }, /timezone.*'Mars\/Olympus'/],
  [{ cron: '0 3 * * *', every: 60 }, /either cron or every/],
  [{}, /either cron or every/],
  [{ every: 0 }, /every.*longer than 0/],
  [{ every: 1, overlap: 'queue' }, /overlap.*'buffer'/],
])('%j is refused by name, at the call and in the decorator', async (options, message) => {
  const { queuety } = await boot();
  await expect(queuety.schedule('nightly', { handler: 'report', ...options })).rejects.toThrow(message);
  expect(() => reports(options, [])).toThrow(message);
  expect(await queuety.schedules()).toEqual([]);
});

test('two schedules with one name, or one with nothing to run, stop the boot', async () => {
  @QueuetySchedule({ every: 60 })
  class Idle {}
  const twice = [1, 2].map((every) => reports({ every, name: 'same' }, []));
  await expect(boot({ providers: twice })).rejects.toThrow("Two schedules are named 'same'");
  await expect(boot({ providers: [Idle] })).rejects.toThrow('Idle has nothing to run');
});
