import { describe, expect, test } from '@jest/globals';
import { Inject, Injectable, Module, SetMetadata, VersioningType } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { map } from 'rxjs';
import { QueuetyDashboardModule } from '../../lib/dashboard/index.js';
import { ALLOW, changesOf, clientOf, mount, PLATFORMS, readsOf } from './support.js';

@Module({ providers: [{ provide: 'roles', useValue: { ada: 'admin', bob: 'guest' } }], exports: ['roles'] })
class RolesModule {}

@Injectable()
class RoleGuard {
  constructor(
    @Inject('roles') private readonly roles,
    @Inject(Reflector) private readonly reflector,
  ) {}

  canActivate(context) {
    const needed = this.reflector.get('role', context.getClass());
    return !needed || this.roles[context.switchToHttp().getRequest().headers.cookie] === needed;
  }
}

test.each([
  [undefined, /needs at least one guard/],
  [{ guards: [] }, /needs at least one guard/],
  [{ guards: [undefined] }, /must be a guard class/],
  [{ guards: ALLOW }, /must be an array/],
  [{ guards: [ALLOW], readonly: true }, /Did you mean 'readOnly'/],
  [{ guards: [ALLOW], readOnly: 'yes' }, /true or false/],
  [{ guards: [ALLOW], path: '/a b' }, /must be a path/],
])('refuses the options %j', (options, message) => {
  expect(() => QueuetyDashboardModule.forRoot(options as never)).toThrow(message);
});

test('says so when the app lacks QueuetyModule', async () => {
  const imports = [QueuetyDashboardModule.forRoot({ guards: [ALLOW] })];
  await expect(Test.createTestingModule({ imports }).compile()).rejects.toThrow('Import QueuetyModule.forRoot()');
});

describe.each(PLATFORMS)('on %s', (platform) => {
  test('guards cover every route, and get their dependencies and metadata', async () => {
    const { queuety, get, post } = await mount(platform, {
      dashboard: { guards: [ALLOW, RoleGuard], imports: [RolesModule], decorators: [SetMetadata('role', 'admin')] },
    });
    const id = await queuety.dispatch('echo');
    for (const route of readsOf(id)) {
      expect([route, (await get(route, { cookie: 'bob' })).status]).toEqual([route, 403]);
      expect([route, (await get(route, { cookie: 'ada' })).status]).toEqual([route, 200]);
    }
    for (const route of changesOf(id))
      expect([route, (await post(route, { 'x-queuety': '1', cookie: 'bob' })).status]).toEqual([route, 403]);
    expect(await queuety.find(id)).toMatchObject({ status: 'pending' });
    expect((await post(`jobs/${id}/delete`, { 'x-queuety': '1', cookie: 'ada' })).status).toBe(200);
    expect(await queuety.find(id)).toBeNull();
  });

  test('a read-only mount refuses every change and shows no button, beside one that is not', async () => {
    const { queuety, get, post, url } = await mount(platform, { dashboard: [{ readOnly: true }, { path: 'admin' }] });
    const id = await queuety.dispatch('echo');
    for (const route of changesOf(id))
      expect(await post(route)).toMatchObject({ status: 403, body: 'This dashboard is read-only.' });
    expect(await queuety.find(id)).toMatchObject({ status: 'pending' });

    const admin = clientOf(url.replace('queuety', 'admin'));
    for (const route of ['overview', 'jobs?queue=default', `jobs/${id}`]) {
      expect((await get(route)).body).not.toContain('data-post=');
      expect((await admin.get(route)).body).toContain('data-post=');
    }
  });

  test("works under a prefix, versioning, a pipe and an interceptor, without the app's body parsers", async () => {
    const { queuety, post, url } = await mount(platform, {
      dashboard: { path: '/ops/queue/' },
      root: '/api/ops/queue/',
      nest: { bodyParser: false },
      prepare: (app) =>
        app
          .setGlobalPrefix('api')
          .enableVersioning({ type: VersioningType.URI, defaultVersion: '2' })
          .useGlobalPipes({ transform: () => Promise.reject(new Error('No input is valid')) })
          .useGlobalInterceptors({ intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))) }),
    });
    const id = await queuety.dispatch('echo');
    const withSlash = platform === 'express' ? [url, `${url}jobs/`] : [];
    for (const page of [url.slice(0, -1), `${url}jobs`, `${url}jobs/${id}`, ...withSlash]) {
      const { status, headers, body } = await clientOf(page).get('');
      expect([page, status, headers['content-type']]).toEqual([page, 200, 'text/html; charset=utf-8']);
      expect(new URL(/href="([^"]*workers)"/.exec(body)[1], page).href).toBe(`${url}workers`);
    }
    expect(await post(`jobs/${id}/delete`)).toMatchObject({ status: 200, body: `Job ${id} is deleted.` });
  });

  test('another site can neither read nor change, even where the app allows every origin', async () => {
    const { queuety, get, post, send, url } = await mount(platform, {
      nest: { cors: { origin: true, credentials: true } },
    });
    const id = await queuety.dispatch('echo', 'a secret');
    const fromElsewhere = [
      { origin: 'https://other.example', 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'cors' },
      { 'sec-fetch-site': 'same-site', 'sec-fetch-mode': 'no-cors', 'sec-fetch-dest': 'script' },
      { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate', 'sec-fetch-dest': 'iframe' },
      { origin: 'http://other.example', 'x-forwarded-host': 'other.example' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
    ];
    const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate', 'sec-fetch-dest': 'document' };
    for (const headers of fromElsewhere) expect((await get(`jobs/${id}/payload`, headers)).status).toBe(403);
    for (const headers of [...fromElsewhere, link])
      expect((await post(`jobs/${id}/delete`, { ...headers, 'x-queuety': '1' })).status).toBe(403);
    expect((await post(`jobs/${id}/delete`, {})).status).toBe(403);
    expect((await get(`jobs/${id}/delete`, link)).status).toBe(404);
    expect((await send('DELETE', `jobs/${id}/delete`, { 'x-queuety': '1' })).status).toBe(405);
    expect(await queuety.find(id)).not.toBeNull();

    const { status, headers } = await get('overview', link);
    expect(status).toBe(200);
    expect(headers).toMatchObject({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'sha256-.*ancestors 'none'$/);

    const behindProxy = { origin: 'https://public.example', 'sec-fetch-site': 'same-origin' };
    for (const own of [{ origin: new URL(url).origin }, behindProxy])
      expect((await post(`jobs/${id}/retry`, { ...own, 'x-queuety': '1' })).status).toBe(200);
  });
});
