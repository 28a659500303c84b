import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { chromium } from 'playwright-core';
import { onEngines } from '../support/database.js';
import { until, untilStatus } from '../support/waiting.js';
import { handlers, MARKUP, mount, PAGES, PLATFORMS, serve } from './support.js';

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const found = process.env.CHROMIUM_PATH || onPath.find(existsSync);
  if (!found) throw new Error("The dashboard's tests need Chromium. Put it on PATH, or set CHROMIUM_PATH.");
  return found;
}

// The click-through runs on every engine. The rest is about the browser alone.
const once = onEngines('sqlite').test;

describe('in a browser', () => {
  let browser;
  const problems = [];

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium() });
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(problems.splice(0)).toEqual([]);
  });

  async function visit(url, options = {}) {
    const page = await browser.newPage(options);
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('dialog', (dialog) => problems.push(dialog.message()) && dialog.dismiss());
    page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && problems.push(line.text()));
    await page.goto(url);
    return {
      page,
      press: (name) => page.getByRole('button', { name, exact: true }).click(),
      follow: (name) => page.getByRole('link', { name }).first().click(),
      see: (text) => page.getByText(text).first().waitFor(),
    };
  }

  test.each(PLATFORMS)('finds, retries and deletes a job full of markup, on %s', async (platform) => {
    const { queuety, worker, url } = await mount(platform, {
      handlers: { [MARKUP]: handlers.bury },
      prepare: (app) => app.setGlobalPrefix('api'),
      root: '/api/queuety',
    });
    const id = await queuety.dispatch(MARKUP, MARKUP).onQueue(MARKUP);
    await worker.flush();
    const { page, press, follow, see } = await visit(url);

    await press(`Pause queue ${MARKUP}`);
    await see(`Paused the queue “${MARKUP}”.`);
    expect(await queuety.isPaused(MARKUP)).toBe(true);
    await follow('Buried 1');
    await follow(`#${id}`);
    await see('This job is buried');
    expect(await page.locator('pre').last().textContent()).toBe(JSON.stringify(MARKUP));
    expect(await page.title()).toBe(`${MARKUP} #${id} · Queuety`);

    await press(`Retry job ${id}`);
    await see('Its queue is paused');
    expect(await page.locator('main img, main script').count()).toBe(0);
    await press(`Delete job ${id}`);
    await press('Go back');
    await press(`Cancel job ${id}`);
    await press('Cancel');
    await untilStatus(queuety, id, 'cancelled');
    await press(`Delete job ${id}`);
    await press('Delete');
    await see('No jobs yet');
    await see(`Job ${id} is deleted.`);

    for (const name of ['Batches', 'Schedules', 'Limits', 'Workers', 'Overview']) {
      await follow(name);
      await page.getByRole('heading', { name, level: 1 }).waitFor();
    }
  });

  once('filters, walks the rows and retries them all, by keyboard alone', async () => {
    const { queuety, worker, url } = await serve();
    const ids = await queuety.batch(['a', 'a', 'b'].map((queue) => ({ handler: 'bury', payload: 'no', queue })));
    await worker.flush();
    const { page, see } = await visit(`${url}jobs?status=buried`);
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name);
    };

    await keys('/', 'a', 'Enter');
    await page.waitForURL(/status=buried&queue=a/);
    await keys('j', 'j', 'k');
    expect(await page.locator(':focus').textContent()).toBe(`bury #${ids[1]}`);
    await page.getByRole('button', { name: 'Retry all' }).press('Enter');
    await see('every buried job in the queue “a”');
    await keys('Tab', 'Enter');
    await see('Retried 2 jobs.');
    await see('No jobs match');
    expect(await queuety.stats()).toMatchObject({ pending: 2, buried: 1 });
  });

  once('refreshes by itself, keeps the focus and a half-typed filter, and says when it cannot', async () => {
    const { queuety, url, server } = await serve();
    const [gone, kept] = await queuety.batch([{ handler: 'echo' }, { handler: 'echo' }]);
    const { page, see, press } = await visit(`${url}jobs`);
    await page.getByLabel('Handler').fill('ec');
    await page.getByRole('button', { name: `Delete job ${kept}` }).focus();

    await queuety.delete(gone);
    const added = await queuety.dispatch('echo');
    await see(`#${added}`);
    expect(await page.locator('tbody a.inline').allTextContents()).toEqual([`echo #${added}`, `echo #${kept}`]);
    expect(await page.locator(':focus').getAttribute('title')).toBe(`Delete job ${kept}`);
    expect(await page.getByLabel('Handler').inputValue()).toBe('ec');

    await server.close();
    await see('Not updating');
    await press('Not updating');
    await see('Frozen');
  });

  once('says when a guard refuses a change', async () => {
    const readers = { canActivate: (context) => context.switchToHttp().getRequest().method === 'GET' };
    const { queuety, url } = await mount('express', { dashboard: { guards: [readers] } });
    await queuety.dispatch('echo');
    const { press, see } = await visit(url);
    await press('Pause queue default');
    await see('The app refused this.');
  });

  once('follows the colour scheme until it is switched, and fits a phone', async () => {
    const { queuety, worker, url } = await serve();
    const id = await queuety.dispatch('bury', 'x'.repeat(999)).onQueue('q'.repeat(255));
    await worker.flush();
    const { page, press } = await visit(url, { colorScheme: 'dark', viewport: { width: 360, height: 700 } });
    const isDark = () => page.evaluate(() => +/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0] < 128);
    expect(await isDark()).toBe(true);
    await press('Light or dark');
    await until(async () => !(await isDark()));
    for (const route of [...PAGES, `jobs/${id}`]) {
      await page.goto(url + route);
      expect([route, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([route, 360]);
    }
    expect(await isDark()).toBe(false);
  });

  once("another origin's script is refused, even where the app allows every origin", async () => {
    const { queuety, url } = await mount('express', { nest: { cors: { origin: true, credentials: true } } });
    const id = await queuety.dispatch('echo', 'a secret');
    // The same app under its other name is another site, and its 404 page has no policy of ours.
    const { page } = await visit(new URL(url).origin.replace('127.0.0.1', 'localhost'));
    const statuses = await page.evaluate(async (job) => {
      const headers = { 'X-Queuety': '1' };
      const asked = [fetch(`${job}/payload`), fetch(`${job}/delete`, { method: 'POST', headers })];
      return (await Promise.all(asked)).map(({ status }) => status);
    }, `${url}jobs/${id}`);
    expect(statuses).toEqual([403, 403]);
    expect(await queuety.find(id)).not.toBeNull();
  });
});
