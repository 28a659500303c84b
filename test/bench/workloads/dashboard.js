import { QueuetyDashboardModule } from '../../../dist/esm/dashboard/index.js';
import { bootApp } from '../support/app.js';
import { fillForReading, timeEach } from './reads.js';

const ROOT = '/queuety';
const MOST_PAGES = 60;

/** Where the crawl starts: the overview, and the filters that only the form leads to. */
const ENTRY_PATHS = ['', '/jobs?group=absent', '/jobs?batchId=1', '/jobs?handler=absent'].map((path) => ROOT + path);

class AllowAll {
  canActivate() {
    return true;
  }
}

/** Each page of the dashboard over HTTP, on the same tables as the read API's row. */
export async function dashboard(context) {
  await fillForReading(context);
  const imports = [QueuetyDashboardModule.forRoot({ path: ROOT, guards: [AllowAll] })];
  const { app } = await bootApp(context.database, { imports, http: true });

  const pages = await crawl(await app.getUrl());
  if (!pages.has(`${ROOT}/jobs/N`)) throw new Error("The crawl did not reach a job's page. Raise MOST_PAGES.");
  return timeEach(context, Object.fromEntries([...pages].map(([shape, url]) => [shape, () => load(url)])));
}

/** One address for each shape of link: those that differ only in an id are the same page. */
async function crawl(origin) {
  const pages = new Map();
  const add = (url) => {
    const shape = `${url.pathname}${url.search}`.replace(/\d+\b/g, 'N');
    const isPage = url.origin === origin && url.pathname.startsWith(ROOT);
    if (isPage && !pages.has(shape) && pages.size < MOST_PAGES) pages.set(shape, url);
  };

  for (const path of ENTRY_PATHS) add(new URL(path, origin));
  for (const url of pages.values()) {
    for (const [, href] of (await load(url)).matchAll(/<a\s[^>]*href="([^"]+)"/g)) {
      add(new URL(href.replaceAll('&amp;', '&'), url));
    }
  }
  return pages;
}

async function load(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.pathname}${url.search} answered ${response.status}.`);
  return response.text();
}
