import { expect, test } from '@jest/globals';
import { UnrecoverableError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { aborted, until, untilStatus } from '../support/waiting.js';
import { byUrl, createHold, expectOneLine, ON_TERMINAL, run, startApp } from './command.js';

async function bootCommand(handlers = {}) {
  const fail = () => {
    throw new UnrecoverableError('boom');
  };
  const app = await boot({ handlers: { ok: () => 1, fail, ...handlers } });
  return { ...app, command: byUrl(app.tables) };
}

test('dispatch stores a job with its options', async () => {
  const { queuety, command } = await bootCommand();
  const options = ['--queue', 'emails', '--priority', 'high', '--max-attempts', 7, '--delay', '90', '--unique'];
  const { id } = await command.json('dispatch', 'ok', '--payload', '{"to":"å"}', ...options);
  const job = await queuety.find(id);
  expect(job).toMatchObject({ handler: 'ok', payload: { to: 'å' }, queue: 'emails', priority: 2, maxAttempts: 7 });
  expect(Math.round((+job.availableAt - +job.createdAt) / 1000)).toBe(90);
  expect(await command.text('dispatch', 'ok', '-p', '{"to":"å"}', '--unique')).toBe(`Dispatched job ${id}.\n`);

  const later = ['--payload', '-', '--after', id, '--delay', '2099-01-31T09:00Z', '--json'];
  const { stdout } = await run(['dispatch', 'ok', ...later, ...command.flags], { input: '[1, 2]' });
  expect(await queuety.find(JSON.parse(stdout).id)).toMatchObject({
    payload: [1, 2],
    dependsOn: [id],
    availableAt: new Date('2099-01-31T09:00Z'),
  });
});

test('retry, cancel and delete change one job, or say why not', async () => {
  const { queuety, worker, command } = await bootCommand();
  const [done, id] = await queuety.batch([{ handler: 'ok' }, { handler: 'fail' }]);
  await worker.flush();
  expect(await command.json('retry', id)).toEqual({ retried: 1 });
  expect(await queuety.find(id)).toMatchObject({ status: 'pending', attempts: 1 });
  expect(await command.text('cancel', id)).toBe(`Job ${id} was cancelled.\n`);
  expect(await queuety.find(id)).toMatchObject({ status: 'cancelled' });
  expect(await command.json('delete', id)).toEqual({ deleted: 1 });
  expect(await queuety.find(id)).toBeNull();
  expectOneLine(await command.attempt('delete', id), 3, /does not exist/);
  expectOneLine(await command.attempt('retry', done), 4, /is completed, so it cannot be retried/);
});

test('retry refuses a unique job whose key a newer one holds', async () => {
  const { queuety, worker, command } = await bootCommand();
  const id = await queuety.dispatch('fail').unique();
  await worker.flush();
  const newer = await queuety.dispatch('fail').unique();
  expectOneLine(await command.attempt('retry', id), 4, `job ${newer} now holds its key`);
});

test('cancel stops a job that runs in another process', async () => {
  const { queuety, worker, command } = await bootCommand({ wait: (_, job) => aborted(job.signal) });
  await worker.start({ keepalive: '200ms' });
  const id = await queuety.dispatch('wait');
  await untilStatus(queuety, id, 'processing');
  expect(await command.json('cancel', id)).toEqual({ cancelled: 1 });
  await untilStatus(queuety, id, 'cancelled');
});

test('bulk changes follow their filters, and show progress on a terminal', async () => {
  const { queuety, worker, command } = await bootCommand();
  await queuety.batch(['a', 'a', 'b', 'c'].map((queue) => ({ handler: 'fail', queue })));
  await worker.flush();
  const { stdout, stderr } = await run(['retry-buried', '--queue', 'a', ...command.flags], { env: ON_TERMINAL });
  expect(stdout).toBe('2 jobs retried.\n');
  expect(stderr).toMatch(/^0 jobs retried \(\d+s\)/);
  expect(stderr.endsWith('\u001b[2K')).toBe(true);
  expect(await command.json('delete', '--status', 'buried', '--queue', 'b')).toEqual({ deleted: 1 });
  expect(await command.json('cancel', '--handler', 'fail')).toEqual({ cancelled: 2 });
  expect(await queuety.stats()).toMatchObject({ pending: 0, buried: 1, cancelled: 2 });
});

test('purge removes only what it is asked to', async () => {
  const { queuety, worker, command } = await bootCommand();
  await queuety.batch([{ handler: 'ok' }, { handler: 'ok' }, { handler: 'fail' }]);
  await worker.flush();
  expect(await command.json('purge', '--older-than', '1h')).toEqual({ purged: 0 });
  expect(await command.text('purge', '--older-than', '0')).toBe('2 jobs purged.\n');
  expect(await command.json('purge', '--status', 'buried')).toEqual({ purged: 1 });
  expect(await queuety.list()).toEqual([]);
});

test('pause and resume', async () => {
  const { queuety, command } = await bootCommand();
  expect(await command.text('pause', 'emails')).toBe('Queue emails is paused.\n');
  expect(await queuety.isPaused('emails')).toBe(true);
  expect(await command.json('resume', 'emails')).toEqual({ queue: 'emails', paused: false });
  expect(await queuety.isPaused('emails')).toBe(false);
});

test("recover takes back a killed worker's job", async () => {
  const { queuety, tables, command } = await bootCommand();
  const id = await queuety.dispatch('hold', createHold().payload);
  const work = startApp(['work', '--lease', 2], tables);
  await work.printed(`holding ${id}`);
  work.child.kill('SIGKILL');
  await until(async () => (await queuety.workers()).length === 0);
  expect(await command.json('recover')).toEqual({ recovered: 1 });
  expect(await queuety.find(id)).toMatchObject({ status: 'pending', errors: [{ name: 'WorkerLostError' }] });
});
