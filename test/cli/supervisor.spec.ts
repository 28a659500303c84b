import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { until, untilStatus } from '../support/waiting.js';
import { createHold, startApp } from './command.js';

const PATIENT = { timeoutMs: 50_000 };

test.each([
  ['SIGTERM to the supervisor', (work) => work.child.kill('SIGTERM'), 0],
  ['Ctrl-C, which reaches every process', (work) => work.signalGroup('SIGINT'), 0],
  ["the supervisor's death", (work) => work.child.kill('SIGKILL'), null],
])('every child drains on %s', async (_, stop, code) => {
  const { queuety, tables } = await boot();
  const hold = createHold();
  const ids = await queuety.batch([1, 2].map(() => ({ handler: 'hold', payload: hold.payload })));
  const work = startApp(['work', '--workers', 2, '--concurrency', 1], tables);
  for (const id of ids) await work.printed(`holding ${id}`);
  const pids = (await queuety.workers()).map((worker) => worker.pid);
  expect(new Set([...pids, work.child.pid]).size).toBe(3);

  stop(work);
  await until(() => work.output.stdout.match(/Stopping/g)?.length === 2);
  hold.release();
  expect(await work.ended).toMatchObject({ code, stderr: '' });
  expect(await queuety.stats()).toMatchObject({ completed: 2 });
  expect(await queuety.workers()).toEqual([]);
});

test.each([
  ['--max-jobs', 1],
  ['--max-memory', 1],
])('replaces a child that reaches %s', async (...limit) => {
  const { queuety, tables } = await boot();
  const ids = await queuety.batch([{ handler: 'pid' }, { handler: 'pid' }]);
  const work = startApp(['work', '--workers', 1, ...limit], tables);
  const [first, second] = await Promise.all(ids.map((id) => untilStatus(queuety, id, 'completed', PATIENT)));
  expect(first.result).not.toBe(second.result);
  work.child.kill('SIGTERM');
  expect(await work.ended).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  ['crashes', 'crash', 'exited with code 7'],
  ['stays blocked past a timeout', 'block', 'was killed by SIGKILL'],
])('replaces a child that %s', async (_, handler, how) => {
  const { queuety, tables } = await boot();
  const id = await queuety.dispatch(handler);
  const work = startApp(['work', '--workers', 1, '--lease', 2, '--timeout', 1], tables, {
    file: 'app.cjs',
    queuety: { worker: { abortGrace: 0 } },
  });
  await work.printed(`${how}. Another starts`);
  expect(await untilStatus(queuety, id, 'completed', PATIENT)).toMatchObject({ attempts: 2 });
});

test('an app that cannot boot is reported once, and not restarted', async () => {
  const { tables } = await boot();
  const { code, stderr } = await startApp(['work', '--workers', 3], tables, { initError: 'no API key' }).ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(/^queuety: Cannot start .*app\.mjs: no API key\n$/);
});
