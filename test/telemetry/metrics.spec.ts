import { expect, test } from '@jest/globals';
import { register, Registry } from 'prom-client';
import { boot } from '../support/app.js';
import { fail, items, succeed } from '../support/jobs.js';
import { sleep } from '../support/waiting.js';

test('metrics() counts the attempts of each handler, from any app, and outlives the jobs', async () => {
  const { queuety, worker, tables } = await boot({
    handlers: { mixed: (n) => n === 0 && fail(), slow: () => sleep(52), snoozer: (_, job) => job.snooze('1h') },
  });
  await queuety.batch([...items('mixed', 7, { maxAttempts: 2 }), { handler: 'slow' }, { handler: 'snoozer' }]);
  await sleep(102);
  await worker.flush({ ignoreDelays: true });
  await queuety.purge({ olderThan: 0 });
  const metrics = await (await boot({ tables })).queuety.metrics();
  expect(metrics).toMatchObject([
    { handler: 'mixed', completed: 6, failed: 2, buried: 1, errorRate: 0.25 },
    { handler: 'slow', completed: 1, failed: 0, errorRate: 0 },
  ]);
  const { meanRunMs, p95RunMs, meanWaitMs, p95WaitMs } = metrics[1];
  expect(meanRunMs).toBeGreaterThan(50);
  expect(meanWaitMs).toBeGreaterThan(100);
  for (const ratio of [p95RunMs / meanRunMs, p95WaitMs / meanWaitMs]) expect(Math.abs(ratio - 1.095)).toBeLessThan(0.1);
});

test('metrics() covers the minutes that are asked for', async () => {
  const { queuety, worker, query } = await boot({ handlers: { ok: succeed } });
  await queuety.dispatch('ok');
  await worker.flush();
  await query('UPDATE @tallies SET period = period - 90 WHERE period > 0');
  expect([await queuety.metrics(), await queuety.metrics({ minutes: 120 })]).toMatchObject([[], [{ completed: 1 }]]);
  await expect(queuety.metrics({ minutes: 0 })).rejects.toThrow('minutes');
});

test("the prometheus option fills the app's registry, until the app closes", async () => {
  const registry = new Registry();
  const { queuety, worker, close } = await boot({ handlers: { ok: succeed, fail }, options: { prometheus: registry } });
  await queuety.batch([...items('ok', 2, { queue: 'a"b' }), { handler: 'fail' }]);
  await worker.flush();
  expect((await registry.metrics()).split('\n')).toEqual(
    expect.arrayContaining([
      'queuety_jobs{queue="a\\"b",status="completed"} 2',
      'queuety_jobs{queue="default",status="pending"} 1',
      'queuety_attempts_total{queue="a\\"b",handler="ok",outcome="completed"} 2',
      'queuety_attempts_total{queue="default",handler="fail",outcome="failed"} 1',
      'queuety_run_seconds_count{queue="default",handler="fail"} 1',
      'queuety_wait_seconds_count{queue="default",handler="fail"} 1',
    ]),
  );
  await close();
  expect(registry.getMetricsAsArray()).toEqual([]);
});

test('the default registry is used for true, and left alone without the option', async () => {
  await boot();
  expect(register.getMetricsAsArray()).toEqual([]);
  await boot({ options: { prometheus: true } });
  expect(await register.metrics()).toContain('queuety_attempts_total');
});
