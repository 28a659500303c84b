import type { WorkerInfo } from '../../job/reports.js';
import { count, plural, when } from '../view/format.js';
import { type Content, html, type Html } from '../view/html.js';
import { card, empty, heading, joined, notice, table } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';

export async function workersPage(visit: Visit): Promise<Screen> {
  const [workers, stats] = await Promise.all([visit.queuety.workers(), visit.queuety.stats()]);
  const slots = workers.reduce((sum, { concurrency }) => sum + concurrency, 0);
  const about = `${plural(workers.length, 'live worker')} · ${plural(slots, 'slot')} · ${count(stats.processing)} processing`;
  const nothing = empty(
    'workers',
    'No live workers',
    html`Start the app with its worker on, or run <code>queuety work</code>.`,
  );
  const body = html`${heading('Workers', about)}
    <div class="notices">${unhandledNotice(visit, stats.unhandled)}</div>
    ${card(false, workers.length > 0 ? workerTable(visit, workers) : nothing)}`;
  return { section: 'Workers', title: 'Workers', body };
}

export function unhandledNotice({ link }: Visit, names: string[]): Content {
  if (names.length === 0) return false;
  const links = names.map((handler) => html`<a href="${link('jobs', { status: 'pending', handler })}">${handler}</a>`);
  return notice(
    'warning',
    plural(names.length, 'unhandled name'),
    html`Jobs are pending, and no live worker has ${joined(links)}.`,
  );
}

function workerTable({ link }: Visit, workers: WorkerInfo[]): Html {
  const chips = (field: string, names: string[]) =>
    html`<div class="chips">${names.map((name) => html`<a class="chip" href="${link('jobs', { [field]: name })}">${name}</a>`)}</div>`;
  return table(workers, ({ id }) => id, [
    {
      title: 'Worker',
      style: 'grow',
      cell: ({ host, pid, handlers }) =>
        html`<div class="inline"><span class="name">${host}</span> <span class="faint">pid ${pid}</span></div>
          <details><summary class="note">${plural(handlers.length, 'handler')}</summary>${chips('handler', handlers)}</details>`,
    },
    { title: 'Queues', style: 'soft roomy', cell: ({ queues }) => (queues ? chips('queue', queues) : 'All, in turn') },
    { title: 'Concurrency', style: 'number extra', cell: ({ concurrency }) => count(concurrency) },
    { title: 'Started', style: 'number soft extra', cell: ({ startedAt }) => when(startedAt) },
    { title: 'Last seen', style: 'number soft extra', cell: ({ lastSeenAt }) => when(lastSeenAt) },
  ]);
}
