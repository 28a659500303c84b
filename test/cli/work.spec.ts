import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { boot } from '../support/app.js';
import { optionsFor } from '../support/database.js';
import { until, untilStatus } from '../support/waiting.js';
import { appFile, createFolder, createHold, ON_TERMINAL, run, startApp } from './command.js';

const echoes = (count) => Array.from({ length: count }, (_, n) => ({ handler: 'echo', payload: n }));

test.each([
  ['app.mjs', false],
  ['app.cjs', { concurrency: 1, queues: ['other'] }],
])('work runs one worker from %s with worker: %j, and drains on SIGTERM', async (file, worker) => {
  const { queuety, tables } = await boot();
  const hold = createHold();
  const id = await queuety.dispatch('hold', hold.payload);
  const work = startApp(['work', '-q', 'urgent,default', '--concurrency', 4], tables, { file, queuety: { worker } });
  await work.printed(`holding ${id}`);
  expect(await queuety.workers()).toMatchObject([
    { pid: work.child.pid, queues: ['urgent', 'default'], concurrency: 4 },
  ]);

  work.child.kill('SIGTERM');
  await work.printed('Stopping');
  const late = await queuety.dispatch('echo');
  hold.release();
  expect(await work.ended).toEqual({ code: 0, stdout: expect.stringContaining('app destroyed'), stderr: '' });
  expect(await queuety.find(id)).toMatchObject({ status: 'completed', attempts: 1 });
  expect(await queuety.find(late)).toMatchObject({ status: 'pending' });
  expect(await queuety.workers()).toEqual([]);
});

test('a second signal ends the drain at once', async () => {
  const { queuety, tables } = await boot();
  const id = await queuety.dispatch('hold', createHold().payload);
  const work = startApp(['work'], tables, { queuety: { worker: { shutdownGrace: '1h' } } });
  await work.printed(`holding ${id}`);
  const insisting = setInterval(() => work.child.kill('SIGINT'), 200);
  const { code } = await work.ended.finally(() => clearInterval(insisting));
  expect(code).toBe(130);
});

test('--once runs at most one job, and --max-jobs that many', async () => {
  const { queuety, tables } = await boot();
  expect(await startApp(['work', '--once'], tables).ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No job was due'),
  });
  await queuety.batch(echoes(5));
  expect(await startApp(['work', '--once'], tables).ended).toMatchObject({ code: 0 });
  expect(await queuety.stats()).toMatchObject({ completed: 1, pending: 4 });
  expect(await startApp(['work', '--max-jobs', 3], tables).ended).toMatchObject({ code: 0 });
  expect(await queuety.stats()).toMatchObject({ completed: 4, pending: 1 });
});

test("--timeout and --keepalive win over the module's options", async () => {
  const { queuety, tables } = await boot();
  const id = await queuety.dispatch('hold', createHold().payload).maxAttempts(1);
  const options = { timeout: '1h', worker: { lease: '1h', keepalive: '20m' } };
  startApp(['work', '--timeout', '0.1', '--lease', '20s', '--keepalive', 1], tables, { queuety: options });
  const { errors } = await untilStatus(queuety, id, 'buried', { timeoutMs: 50_000 });
  expect(errors).toMatchObject([{ name: 'TimeoutError', message: expect.stringContaining('0.1s') }]);
  await until(async () => (await queuety.workers()).some((worker) => +worker.lastSeenAt - +worker.startedAt > 500));
});

test('loads dist/app.module.js by default', async () => {
  const { queuety, tables } = await boot();
  await queuety.batch(echoes(1));
  const cwd = createFolder();
  mkdirSync(join(cwd, 'dist'));
  writeFileSync(join(cwd, 'dist/app.module.js'), `module.exports = require(${JSON.stringify(appFile('app.cjs'))});`);
  const APP = JSON.stringify({ typeorm: optionsFor(tables.url), queuety: { tablePrefix: tables.tablePrefix } });
  expect(await run(['flush'], { cwd, env: { APP } })).toMatchObject({ code: 0, stdout: 'Ran 1 attempt.\n' });
  expect(JSON.parse((await run(['status', '--json'], { cwd, env: { APP } })).stdout)).toMatchObject({ completed: 1 });
});

test("flush runs what is due, and keeps the app's own output off stdout", async () => {
  const { queuety, tables } = await boot();
  await queuety.batch([...echoes(3), { handler: 'fail' }, { handler: 'fail', delay: '1h' }]);
  const { code, stdout, stderr } = await startApp(['flush', '--json'], tables, { file: 'app.cjs' }).ended;
  expect([code, JSON.parse(stdout)]).toEqual([0, { attempts: 4 }]);
  expect(stderr).toContain('app destroyed');
  expect(stderr).not.toContain('\u001b');

  expect(await startApp(['flush', '--ignore-delays', '--throw-on-failure'], tables).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\nqueuety: Cannot run every job: boom\n$/),
  });
  expect(await queuety.stats()).toMatchObject({ completed: 3, buried: 2, pending: 0 });
});

test('flush shows progress on a terminal, and does not exit with 0 when interrupted', async () => {
  const { queuety, tables } = await boot();
  const hold = createHold();
  await queuety.batch([...echoes(2), { handler: 'hold', payload: hold.payload }, { handler: 'echo', delay: '1h' }]);
  const flush = startApp(['flush'], tables, { env: ON_TERMINAL });
  await flush.printed('Ran 2 attempts, 1 job pending');
  flush.child.kill('SIGTERM');
  hold.release();
  expect(await flush.ended).toMatchObject({ code: 143, stdout: 'Ran 3 attempts.\n' });
});
