import { expect, test } from '@jest/globals';
import { gate, until, untilStatus } from '../support/waiting.js';
import { handlers, MARKUP, PAGES, serve } from './support.js';

const idsIn = ({ body }) => [...body.matchAll(/<tr data-key="(\d+)"/g)].map(([, id]) => Number(id));
const linkIn = ({ body }, text) => new RegExp(`href="\\./([^"]*)">${text}<`).exec(body)?.[1].replaceAll('&amp;', '&');

test('each page says when it has nothing to show', async () => {
  const { get } = await serve();
  const hints = ['No queues yet', 'No jobs yet', 'No batches', 'No schedules', 'No limits in use', 'No live workers'];
  for (const [index, route] of PAGES.entries()) {
    const { status, text, body } = await get(route);
    expect([status, text]).toEqual([200, expect.stringContaining(hints[index])]);
    expect(/<main.*/s.exec(body)[0]).not.toMatch(/NaN|undefined|Infinity/);
  }
});

test('the overview counts each queue, and charts the attempts of each range', async () => {
  const { queuety, worker, get } = await serve();
  await queuety.batch([{ handler: 'echo' }, { handler: 'echo' }, { handler: 'echo' }]);
  await queuety.dispatch('bury', 'no').onQueue('mail');
  await worker.flush();
  await queuety.dispatch('unknown').onQueue('mail');
  await queuety.pause('mail');
  for (const range of ['1h', '6h', '24h']) {
    const { text, body } = await get(`?range=${range}`);
    expect(text).toContain('Pending 1 Processing 0 Completed 3 Buried 1 Cancelled 0');
    expect(text).toContain('default 0 0 3 0 0 Pause mail Paused 1 0 0 1 0 Resume');
    expect(text).toMatch(/no live worker has unknown .* 3 completed .* 1 failed, 25% of attempts .* bury 0 1 100% /);
    expect(body).toMatch(/<path class="bars completed" d="M[\d. Vh]+z/);
  }
});

test('the job list filters and pages', async () => {
  const { queuety, get } = await serve();
  const inA = await queuety.batch(Array.from({ length: 60 }, () => ({ handler: 'echo', queue: 'a' })));
  const grouped = await queuety.dispatch('bury').concurrencyGroup('tenant 1');
  await queuety.cancel(inA[0]);

  const first = await get('jobs?status=pending&queue=a&handler=&group=&batchId=&utm_source=chat');
  const second = await get(linkIn(first, 'Older'));
  expect([idsIn(first), idsIn(second)]).toEqual([inA.slice(10).reverse(), inA.slice(1, 10).reverse()]);
  expect([linkIn(second, 'Older'), linkIn(second, 'Newest')]).toEqual([undefined, 'jobs?status=pending&queue=a']);
  expect(first.text).toContain('Pending 59 Processing 0 Completed 0 Buried 0 Cancelled 1');
  expect(idsIn(await get('jobs?handler=bury'))).toEqual([grouped]);
  expect(idsIn(await get('jobs?group=tenant+1'))).toEqual([grouped]);
  expect((await get('jobs?queue=none')).text).toContain('No jobs match');
});

test('a job shows its values with their types, and each failed attempt', async () => {
  const flaky = (_, job) => {
    job.progress({ step: job.attempt });
    if (job.attempt < 3) throw new RangeError(`failure ${job.attempt}`);
    return ['done'];
  };
  const { queuety, worker, get } = await serve({ handlers: { flaky } });
  const payload = { at: new Date(0), n: 2n, map: new Map([[1, NaN]]), set: new Set(['a']), bytes: Buffer.from('hi') };
  const id = await queuety.dispatch('flaky', payload);
  await worker.flush({ ignoreDelays: true });
  expect((await get(`jobs/${id}`)).text).toMatch(
    /RangeError failure 2 Attempt 2 .*pages\.spec.* failure 1 Attempt 1 .*Progress .*step.*Payload .* 2n .*Result .*done.*3 of 3/,
  );
  expect((await get(`jobs/${id}/payload`)).body).toBe(
    '{"at": Date 1970-01-01T00:00:00.000Z, "n": 2n, "map": Map {1 => NaN}, "set": Set ["a"], "bytes": Buffer(2) 6869}',
  );
});

test('a large value is cut short on pages, and whole as text', async () => {
  const { queuety, worker, get } = await serve();
  const payload = { text: '<'.repeat(1e6), rows: Array.from({ length: 50_000 }, (_, n) => ({ n })) };
  const id = await queuety.dispatch('echo', payload);
  await worker.flush();
  const [list, page] = [await get('jobs'), await get(`jobs/${id}`)];
  expect(list.text).toMatch(/\{&quot;text&quot;: ?&quot;&lt;&lt;/);
  expect(list.body.length).toBeLessThan(50_000);
  expect(page.body.length).toBeLessThan(250_000);
  expect(page.text).toContain('Cut short');
  expect(JSON.parse((await get(`jobs/${id}/result`)).body)).toEqual(payload);
});

test('a pending job says what it waits for', async () => {
  const { opened, open } = gate();
  const fail = () => Promise.reject(new Error('boom'));
  const { queuety, worker, get } = await serve({
    handlers: { ...handlers, fail, hold: [() => opened, { concurrencyGroup: 'solo', concurrencyLimit: 1 }] },
  });
  const textOf = async (id) => (await get(`jobs/${await id}`)).text;
  await worker.start({ queues: ['default'], concurrency: 2 });
  try {
    const failing = await queuety.dispatch('fail');
    await until(async () => (await queuety.find(failing)).waitingFor === 'retry');
    expect(await textOf(failing)).toContain('Waiting to retry Attempt 1 failed');
    expect(await textOf(queuety.dispatch('echo').delay('2h'))).toMatch(/Waiting for its time .* due in 2h/);
    expect(await textOf(queuety.dispatch('echo').after(failing))).toMatch(
      new RegExp(`Waiting for other jobs .* fail #${failing} Pending`),
    );
    expect(await textOf(queuety.dispatch('unknown'))).toContain('No live worker has its handler');
    await queuety.pause('other');
    expect(await textOf(queuety.dispatch('echo').onQueue('other'))).toMatch(
      /Its queue is paused .* No worker with its handler serves its queue/,
    );

    await untilStatus(queuety, await queuety.dispatch('hold'), 'processing');
    expect(await textOf(queuety.dispatch('hold'))).toMatch(
      /Waiting for a limit .* group:solo Jobs at once Full 1 \/ 1/,
    );
    expect((await get('limits')).text).toContain('group:solo Jobs at once Full 1 / 1');
    expect((await get('workers')).text).toMatch(new RegExp(`1 unhandled name .* pid ${process.pid} 4 handlers`));

    await untilStatus(queuety, await queuety.dispatch('hold').concurrencyGroup('second'), 'processing');
    expect(await textOf(queuety.dispatch('echo'))).toContain('Waiting for a free worker');
  } finally {
    open();
  }
});

test('shows batches and schedules', async () => {
  const { queuety, worker, get } = await serve();
  const members = [
    { handler: 'echo' },
    { handler: 'echo' },
    { handler: 'bury', payload: 'no' },
    { handler: 'unknown' },
  ];
  const batch = await queuety.createBatch(members).name('Import').dispatch();
  await queuety.dispatch('echo');
  await worker.flush();
  expect((await get('batches')).text).toMatch(/Import #\d+ 4 jobs .* 75% 1 2 1 0/);
  const { text } = await get(`jobs?batchId=${batch.id}`);
  expect([text.includes('75%'), text.match(/ (echo|bury|unknown) #/g).length]).toEqual([true, 4]);

  await queuety.schedule('nightly', { handler: 'echo', cron: '0 3 * * *', timezone: 'Asia/Tokyo' });
  for (let n = 0; n < 50; n++) await queuety.schedule(`every ${n}`, { handler: 'echo', every: 90 });
  const first = await get('schedules');
  expect(first.text.match(/Runs echo Every 90s/g)).toHaveLength(50);
  expect((await get(linkIn(first, 'Next'))).text).toContain('nightly Runs echo 0 3 * * * Asia/Tokyo');
});

test('names, payloads, errors and filters stay text on every page', async () => {
  const { queuety, worker, get } = await serve({ handlers: { [MARKUP]: handlers.bury } });
  await worker.start({ queues: [MARKUP] });
  const batch = await queuety
    .createBatch([{ handler: MARKUP, payload: `${MARKUP}\u202e\0`, rateLimit: [5, '1h'] }])
    .name(MARKUP)
    .onQueue(MARKUP)
    .dispatch();
  const [{ id }] = await queuety.list({ batchId: batch.id });
  await untilStatus(queuety, id, 'buried');
  await queuety.schedule(MARKUP, { handler: MARKUP, every: '1d' });
  const filters = ['queue', 'handler', 'group', 'status', 'before'].map(
    (key) => `jobs?${key}=${encodeURIComponent(MARKUP)}`,
  );
  for (const route of [...PAGES, ...filters, `jobs/${id}`]) {
    const { body } = await get(route);
    expect([route, body.includes('&gt;&lt;img')]).toEqual([route, true]);
    expect([route, /<img|<script>alert|[\u202e\0]/.test(body)]).toEqual([route, false]);
  }
  expect((await get(`jobs/${id}/payload`)).headers['content-type']).toBe('text/plain; charset=utf-8');
});

test('a bad address gets a page that names the cause', async () => {
  const { get } = await serve();
  for (const [route, status, cause] of [
    ['jobs/7', 404, 'There is no job 7'],
    ['jobs/seven', 404, 'nothing at this address'],
    ['constructor', 404, 'nothing at this address'],
    ['jobs/%E0', 404, 'nothing at this address'],
    ['jobs?status=failed', 400, 'status in the filter must be one of'],
    ['batches?before=-1', 400, 'before must be a whole number'],
    ['?range=1y', 400, 'The range must be one of'],
  ])
    expect(await get(route)).toMatchObject({ status, text: expect.stringContaining(cause as string) });
});
