import { expect, test } from '@jest/globals';
import { serveDashboard } from '../../lib/dashboard/serve.js';
import { RUNTIME } from '../../lib/runtime.js';
import { changesOf, serve } from './support.js';

test('answers only under a loopback name', async () => {
  const { url, get, post, queuety } = await serve();
  const { hostname, port } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  for (const host of [`127.0.0.1:${port}`, 'localhost:9000', '[::1]'])
    expect((await get('', { host })).status).toBe(200);
  for (const host of [`rebound.example:${port}`, 'localhost.rebound.example', '127.0.0.1.rebound.example']) {
    const headers = { host, origin: `http://${host}`, 'sec-fetch-site': 'same-origin', 'x-queuety': '1' };
    expect((await get('', headers)).status).toBe(403);
    expect((await post('queues/pause?queue=default', headers)).status).toBe(403);
  }
  expect(await queuety.isPaused('default')).toBe(false);
});

test('can be read-only', async () => {
  const { get, post, queuety } = await serve({ readOnly: true });
  const id = await queuety.dispatch('echo');
  for (const route of changesOf(id)) expect((await post(route)).status).toBe(403);
  expect((await get(`jobs/${id}`)).text).toContain('Pending');
});

test('names a port that it cannot use, and frees its own on closing', async () => {
  const { url, app, server } = await serve();
  const [runtime, port] = [app.get(RUNTIME), Number(new URL(url).port)];
  await expect(serveDashboard(runtime, { port })).rejects.toThrow(`port ${port}: it is in use`);
  await expect(serveDashboard(runtime, { port: 70_000 })).rejects.toThrow('from 0 to 65535');
  await server.close();
  await (await serveDashboard(runtime, { port })).close();
});

test('reports a database that fails, and goes on', async () => {
  const { get, query, logs } = await serve();
  await query('ALTER TABLE @pauses RENAME COLUMN queue TO other');
  expect(await get('')).toMatchObject({ status: 500, text: expect.stringContaining('The queue could not be read') });
  expect(logs).toContainEqual(expect.stringMatching(/^error: /));
  await query('ALTER TABLE @pauses RENAME COLUMN other TO queue');
  expect((await get('')).status).toBe(200);
});
