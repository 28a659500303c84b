import { expect, test } from '@jest/globals';
import { UnrecoverableError } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { byUrl, expectOneLine, run, start } from './command.js';

const asJson = (value) => JSON.parse(JSON.stringify(value));

async function bootBusy() {
  const fail = ({ message }) => {
    throw new UnrecoverableError(message);
  };
  const app = await boot({ handlers: { double: ({ n }) => n * 2, fail } });
  const { queuety, worker } = app;
  const completed = await queuety.dispatch('double', { n: 21 });
  const buried = await queuety.dispatch('fail', { message: 'no such user' }).onQueue('emails');
  await worker.flush();
  const delayed = await queuety.dispatch('unknown', {}).onQueue('emails').delay('2h');
  await queuety.pause('emails');
  return { ...app, completed, buried, delayed, command: byUrl(app.tables) };
}

test('status and queues show the counts, pauses and unhandled names', async () => {
  const { queuety, command, tables } = await bootBusy();
  const text = await command.text('status');
  expect(text).toMatch(/^QUEUE +PENDING +PROCESSING +COMPLETED +BURIED +CANCELLED$/m);
  expect(text).toMatch(/^emails +1 +0 +0 +1 +0 +paused$/m);
  expect(text).toMatch(/^\(all\) +1 +0 +1 +1 +0$/m);
  expect(text).toMatch(/no live worker to handle them: unknown/);
  expect(await command.json('status', '--queue', 'emails')).toEqual(await queuety.stats('emails'));
  expect(await command.json('queues')).toMatchObject([
    { name: 'default', paused: false, completed: 1 },
    { name: 'emails', paused: true, buried: 1 },
  ]);

  const env = { QUEUETY_URL: tables.url };
  const { stdout } = await run(['status', '--json', '--table-prefix', tables.tablePrefix], { env });
  expect(JSON.parse(stdout)).toEqual(await queuety.stats());
});

test('list filters and pages', async () => {
  const { queuety, command, completed, buried, delayed } = await bootBusy();
  expect(await command.json('list')).toEqual(asJson(await queuety.list()));
  const page = await command.text('list', '--limit', 2);
  expect(page).toMatch(new RegExp(`${delayed} +unknown +emails +pending +0/3 .* delayed, due in 2h`));
  expect(page).toMatch(/fail +emails +buried +1\/3 .* UnrecoverableError: no such user/);
  expect(page).toContain(`--before ${buried}`);
  expect(await command.json('list', '--before', buried)).toMatchObject([{ id: completed }]);
  expect(await command.json('list', '--status', 'buried', '--queue', 'emails')).toMatchObject([{ id: buried }]);
  expect(await command.text('list', '--handler', 'nobody')).toBe('No jobs match.\n');
});

test('inspect shows a job, its errors and why it waits', async () => {
  const { queuety, command, completed, buried, delayed } = await bootBusy();
  expect(await command.json('inspect', completed)).toEqual(asJson(await queuety.find(completed)));
  expect(await command.text('inspect', buried)).toMatch(/Attempt 1 failed at .*\n {2}UnrecoverableError: no such user/);
  expect(await command.text('inspect', delayed)).toMatch(
    /^Waiting +delayed, due in 2h; its queue is paused; no live worker has its handler$/m,
  );
  expectOneLine(await command.attempt('inspect', 999), 3, /Job 999 does not exist/);
});

test('metrics, schedules and workers', async () => {
  const { queuety, worker, command } = await bootBusy();
  await queuety.schedule('nightly', { handler: 'double', cron: '0 3 1 1 *', timezone: 'Europe/Oslo' });
  await worker.start({ queues: ['a', 'b'], concurrency: 3 });
  expect(await command.json('metrics', '--minutes', 10)).toEqual(await queuety.metrics({ minutes: 10 }));
  expect(await command.text('metrics')).toMatch(/^fail +0 +1 +1 +100\.0% /m);
  expect(await command.text('schedules')).toMatch(/^nightly +double +0 3 1 1 \* Europe\/Oslo +\d{4}-01-01T02:00:00Z/m);
  expect(await command.text('workers')).toMatch(new RegExp(` ${process.pid} +a,b +3 `));
});

test('stored text cannot drive the terminal, and survives --json', async () => {
  const hostile = 'a\u001b[2J\u009b31m\r\u202e\u0007\nStatus      forged';
  const { queuety, worker, command } = await bootBusy();
  const id = await queuety.dispatch('fail', { message: hostile, [hostile]: 1 }).onQueue('q\u202e');
  await worker.flush();
  const json = await command.text('inspect', id, '--json');
  expect(JSON.parse(json)).toMatchObject({ payload: { message: hostile }, errors: [{ message: hostile }] });
  for (const text of [json, await command.text('inspect', id), await command.text('list')]) {
    expect(text).toContain('\\u001b[2J');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(text).not.toMatch(/^Status +forged/m);
  }
});

test('--json prints what JSON has no type for', async () => {
  const { queuety, tables } = await boot();
  const payload = { big: 2n ** 70n, map: new Map([['a', 1]]), set: new Set([1]), nan: NaN, at: new Date(0) };
  await queuety.batch([{ handler: 'a', payload }, { handler: 'a' }]);
  expect((await byUrl(tables).json('list')).map((job) => job.payload)).toEqual([
    null,
    { big: '1180591620717411303424', map: [['a', 1]], set: [1], nan: 'NaN', at: '1970-01-01T00:00:00.000Z' },
  ]);
});

test('a long listing arrives whole through a pipe, and ends quietly when the reader leaves', async () => {
  const { queuety, tables } = await boot();
  await queuety.batch(Array.from({ length: 2_000 }, (_, n) => ({ handler: n === 0 ? '日本語の長い名前' : 'a' })));
  const command = byUrl(tables);
  expect(await command.json('list', '--limit', 5_000)).toHaveLength(2_000);
  const lines = (await command.text('list', '--limit', 5_000)).trimEnd().split('\n');
  expect(lines).toHaveLength(2_001);
  // Each of those characters is two columns wide.
  expect(lines.at(1)).toMatch(/ a {17}default /);
  expect(lines.at(-1)).toMatch(/ 日本語の長い名前 {2}default /);
  const { child, ended } = start(['list', '--limit', 5_000, ...command.flags]);
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});
