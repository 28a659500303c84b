import { request } from 'node:http';
import { createRequire } from 'node:module';
import { afterEach, jest } from '@jest/globals';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyDashboardModule } from '../../lib/dashboard/index.js';
import { serveDashboard } from '../../lib/dashboard/serve.js';
import { QueuetyModule, UnrecoverableError } from '../../lib/index.js';
import { RUNTIME } from '../../lib/runtime.js';
import { boot } from '../support/app.js';
import { optionsFor } from '../support/database.js';

export const PLATFORMS = ['express', 'fastify'];
export const ALLOW = { canActivate: () => true };
export const MARKUP = `"'><img src=x onerror=alert(1)></pre></title><script>alert(2)</script>&amp;`;

export const PAGES = ['overview', 'jobs', 'batches', 'schedules', 'limits', 'workers'];
export const readsOf = (id) => [...PAGES, ...['', '/payload', '/result', '/progress'].map((end) => `jobs/${id}${end}`)];
export const changesOf = (id) => [
  ...['retry', 'cancel', 'delete'].flatMap((action) => [`jobs/${id}/${action}`, `jobs/${action}?queue=default`]),
  'queues/pause?queue=default',
  'queues/resume?queue=default',
];

export const handlers = {
  echo: (payload) => payload,
  bury: (message) => Promise.reject(new UnrecoverableError(message)),
};

const open = [];

afterEach(async () => {
  for (const each of open.splice(0)) await each.close();
});

/** Unlike `fetch`, sends any header, as a browser or a proxy would. */
function send(url, options) {
  return new Promise<{ status; headers; body; text }>((resolve, reject) => {
    request(url, { agent: false, ...options }, async (response) => {
      const body = Buffer.concat(await response.toArray()).toString();
      const main = /<main.*<\/main>/s.exec(body)?.[0] ?? body;
      const text = main.replace(/<[^<>]*>/g, ' ').replace(/\s+/g, ' ');
      resolve({ status: response.statusCode, headers: response.headers, body, text });
    })
      .on('error', reject)
      .end();
  });
}

/** `url` ends with a slash. A reply's `text` is what its `main` says, without tags. */
export function clientOf(url) {
  return {
    url,
    get: (route, headers = {}) => send(url + route, { headers }),
    post: (route, headers: object = { 'x-queuety': '1' }) => send(url + route, { method: 'POST', headers }),
    send: (method, route, headers = {}) => send(url + route, { method, headers }),
  };
}

/** Fastify's middleware plugin requires an ES module, which jest cannot do before Node 24. Give it Express's build. */
async function fastifyAdapter() {
  const require = createRequire(import.meta.url);
  const ofPlugin = createRequire(require.resolve('@fastify/middie')).resolve('path-to-regexp');
  const ofExpress = require('path-to-regexp');
  jest.doMock(ofPlugin, () => ofExpress);
  const { FastifyAdapter } = await import('@nestjs/platform-fastify');
  return new FastifyAdapter();
}

/** A queue, and its dashboard on the loopback server. */
export async function serve({ readOnly = false, ...options } = {}) {
  const queue = await boot({ handlers, ...options });
  const server = await serveDashboard(queue.app.get(RUNTIME), { port: 0, readOnly });
  open.push(server);
  return { ...queue, ...clientOf(server.url), server };
}

/** A queue, and its dashboard in a web app that has the same tables and none of the handlers. */
export async function mount(
  platform,
  { dashboard = {}, nest = {}, prepare = (app) => void app, root = '/queuety/', ...options } = {},
) {
  const queue = await boot({ handlers, ...options });
  const { url, tablePrefix } = queue.tables;
  @Module({
    imports: [
      TypeOrmModule.forRoot(optionsFor(url)),
      QueuetyModule.forRoot({ tablePrefix, worker: false }),
      ...[dashboard].flat().map((each) => QueuetyDashboardModule.forRoot({ guards: [ALLOW], ...each })),
    ],
  })
  class WebModule {}
  const adapter = platform === 'fastify' ? await fastifyAdapter() : new ExpressAdapter();
  const web = await NestFactory.create(WebModule, adapter, {
    logger: false,
    abortOnError: false,
    forceCloseConnections: true,
    ...nest,
  });
  open.push(web);
  prepare(web);
  await web.listen(0, '127.0.0.1');
  return { ...queue, ...clientOf((await web.getUrl()) + root), web };
}
