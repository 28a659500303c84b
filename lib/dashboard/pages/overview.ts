import { oneOf } from '../../job/input.js';
import { JobStatus } from '../../job/job.js';
import type { HandlerMetrics, QueueInfo } from '../../job/reports.js';
import { pauseButton } from '../view/buttons.js';
import { capital, count, duration, percent, plural } from '../view/format.js';
import { html, type Html } from '../view/html.js';
import { icon } from '../view/icons.js';
import { badge, card, countLink, empty, heading, meter, table, tabs } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';
import { charts } from './charts.js';
import { unhandledNotice } from './workers.js';

const RANGES = { '1h': 60, '6h': 360, '24h': 1_440 };
const RANGE_NAMES = Object.keys(RANGES) as (keyof typeof RANGES)[];
const STATUSES = Object.values(JobStatus);
const BACKLOG = ['pending', 'processing', 'buried'] as const;
const MAX_ROWS = 100;

export async function overviewPage(visit: Visit): Promise<Screen> {
  const { queuety, inspector, query, link } = visit;
  const range = oneOf(RANGE_NAMES)(query.get('range') ?? '1h', 'The range');
  const [{ stats, queues }, timeline, metrics, workers] = await Promise.all([
    inspector.overview(),
    inspector.timeline(RANGES[range]),
    queuety.metrics({ minutes: RANGES[range] }),
    queuety.workers(),
  ]);
  const ranges = RANGE_NAMES.map((name) => ({
    href: link('overview', { range: name }),
    text: name,
    isCurrent: name === range,
  }));
  const tiles = STATUSES.map(
    (status) =>
      html`<a class="card tile ${status}" href="${link('jobs', { status })}"><span>${icon(status)}${capital(status)}</span> <strong>${count(stats[status])}</strong></a>`,
  );
  const about = html`${plural(queues.length, 'queue')} · <a href="${link('workers')}">${plural(workers.length, 'live worker')}</a>`;
  const body = html`${heading('Overview', about, tabs('Period of the charts', ranges))}
    <div class="notices">${unhandledNotice(visit, stats.unhandled)}</div>
    <div class="tiles">${tiles}</div>
    ${charts(timeline)}
    ${card('Queues', queueTable(visit, queues), leftOut(queues))}
    ${card(html`Handlers <span class="faint">in the last ${range}</span>`, handlerTable(visit, metrics), leftOut(metrics))}`;
  return { section: 'Overview', title: 'Overview', body };
}

/** An app may have a queue for each tenant. Gives the heaviest rows, in the order that they had. */
function busiest<Row>(rows: Row[], weigh: (row: Row) => number): Row[] {
  const kept = new Set(rows.toSorted((a, b) => weigh(b) - weigh(a)).slice(0, MAX_ROWS));
  return rows.filter((row) => kept.has(row));
}

function leftOut({ length }: unknown[]): Html | false {
  return length > MAX_ROWS && html`<span class="faint">The busiest ${MAX_ROWS} of ${count(length)}</span>`;
}

function queueTable(visit: Visit, queues: QueueInfo[]): Html {
  if (queues.length === 0) return empty('jobs', 'No queues yet', 'A queue shows up here with its first job.');
  const jobsOf = (queue: string, status?: JobStatus) => visit.link('jobs', { status, queue });
  const backlog = (queue: QueueInfo) => BACKLOG.reduce((sum, status) => sum + queue[status], 0);
  const rows = busiest(queues, (queue) => (queue.paused ? Number.MAX_SAFE_INTEGER : backlog(queue)));
  const longest = Math.max(...rows.map(backlog));
  return table(rows, ({ name }) => name, [
    {
      title: 'Queue',
      style: 'grow',
      cell: ({ name, paused }) =>
        html`<div class="inline"><a class="name" href="${jobsOf(name)}" title="${name}">${name}</a>${paused && badge('Paused', 'warning')}</div>`,
    },
    {
      title: 'Backlog',
      style: 'backlog',
      cell: (queue) =>
        meter(
          longest,
          BACKLOG.map((status) => [status, queue[status]]),
        ),
    },
    ...STATUSES.map((status) => ({
      title: capital(status),
      style: status === 'pending' || status === 'buried' ? 'number' : 'number extra',
      cell: (queue: QueueInfo) =>
        countLink(queue[status], jobsOf(queue.name, status), status === 'buried' ? status : undefined),
    })),
    { title: 'Actions', style: 'actions labelled', cell: (queue) => pauseButton(visit, queue) },
  ]);
}

function handlerTable({ link }: Visit, metrics: HandlerMetrics[]): Html {
  if (metrics.length === 0) return empty('overview', 'Nothing has run', 'No attempt has ended in this period.');
  const times = { meanRunMs: 'Mean run', p95RunMs: 'p95 run', meanWaitMs: 'Mean wait', p95WaitMs: 'p95 wait' };
  const rows = busiest(metrics, ({ completed, failed }) => completed + failed);
  return table(rows, ({ handler }) => handler, [
    {
      title: 'Handler',
      style: 'grow',
      cell: ({ handler }) => html`<a class="name" href="${link('jobs', { handler })}">${handler}</a>`,
    },
    { title: 'Completed', style: 'number', cell: ({ completed }) => count(completed) },
    { title: 'Failed', style: 'number extra', cell: ({ failed }) => count(failed) },
    {
      title: 'Error rate',
      style: 'number',
      cell: ({ errorRate }) =>
        html`<span class="${errorRate > 0 ? 'toned buried' : 'faint'}">${percent(errorRate)}</span>`,
    },
    ...Object.entries(times).map(([key, title]) => ({
      title,
      style: 'number extra',
      cell: (row: HandlerMetrics) => duration(row[key as keyof typeof times]),
    })),
  ]);
}
