import { type Job, JobStatus } from '../../job/job.js';
import type { JobCounts } from '../../job/reports.js';
import { type Filter, looseFilter } from '../filter.js';
import { filterButtons, jobButtons, pauseButton } from '../view/buttons.js';
import { capital, compact, when } from '../view/format.js';
import { type Content, html, type Html } from '../view/html.js';
import { card, empty, heading, statusBadge, table, tabs } from '../view/parts.js';
import { valueText } from '../view/value.js';
import type { Screen, Visit } from '../visit.js';
import { batchTable } from './batches.js';
import { readPage } from './paging.js';

const PREVIEW_CHARS = 160;
const MAX_SUGGESTIONS = 200;

export async function jobsPage(visit: Visit): Promise<Screen> {
  const { queuety, inspector, query } = visit;
  const filter = looseFilter(query);
  // Counts are kept for each queue and for nothing narrower, and cost a pass over the live jobs.
  const isNarrow = filter.handler ?? filter.group ?? filter.batchId;
  const [{ rows, footer }, overview, workers, batch] = await Promise.all([
    readPage(visit, { route: 'jobs', filter }, (page) => inspector.previews({ ...filter, ...page })),
    isNarrow ? undefined : inspector.overview(),
    queuety.workers(),
    filter.batchId ? queuety.findBatch(filter.batchId) : null,
  ]);
  const { stats, queues = [] } = overview ?? {};
  const queue = queues.find(({ name }) => name === filter.queue);
  const counts = filter.queue ? queue : stats;
  const known = {
    queues: [...rows.map((job) => job.queue), ...queues.map(({ name }) => name)],
    handlers: [
      ...rows.map((job) => job.handler),
      ...(stats?.unhandled ?? []),
      ...workers.flatMap((each) => each.handlers),
    ],
  };
  const isFiltered = Object.keys(filter).length > 0 || query.has('before');
  const nothing = isFiltered
    ? empty('jobs', 'No jobs match', 'Try another status, or clear the filter.')
    : empty('jobs', 'No jobs yet', html`Jobs show up here as soon as the app calls <code>dispatch()</code>.`);
  const buttons = [queue && pauseButton(visit, queue, ' queue'), rows.length > 0 && filterButtons(visit, filter)];

  const body = html`${heading('Jobs', queue?.paused ? 'This queue is paused.' : 'Newest first.', buttons)}
    ${batch && card(false, batchTable(visit, [batch]))}
    ${statusTabs(visit, filter, counts)}
    ${card(false, [filterForm(visit, filter, known), rows.length > 0 ? jobTable(visit, rows) : nothing, footer])}`;
  return { section: 'Jobs', title: filter.status ? `${capital(filter.status)} jobs` : 'Jobs', body };
}

function statusTabs({ link }: Visit, filter: Filter, counts?: JobCounts): Html {
  return tabs(
    'Status',
    [undefined, ...Object.values(JobStatus)].map((status) => ({
      href: link('jobs', { ...filter, status }),
      isCurrent: status === filter.status,
      text: status ? html`${capital(status)}${counts && html` <small>${compact(counts[status])}</small>`}` : 'All',
    })),
  );
}

function filterForm({ link }: Visit, filter: Filter, known: { queues: string[]; handlers: string[] }): Html {
  const field = (label: string, name: keyof Filter, suggestions: string[] = []) => {
    const options = [...new Set(suggestions)].sort().slice(0, MAX_SUGGESTIONS);
    return html`<label>${label}<input name="${name}" value="${filter[name]}" list="${name}-names" placeholder="any" autocomplete="off" spellcheck="false"></label>
      <datalist id="${name}-names">${options.map((option) => html`<option value="${option}"></option>`)}</datalist>`;
  };
  const { status, ...typed } = filter;
  return html`<form class="filter" role="search" action="${link('jobs')}">
    ${status && html`<input type="hidden" name="status" value="${status}">`}
    ${[field('Queue', 'queue', known.queues), field('Handler', 'handler', known.handlers), field('Group', 'group'), field('Batch', 'batchId')]}
    <div class="buttons">
      <button class="button">Filter</button>
      ${Object.keys(typed).length > 0 && html`<a class="button" href="${link('jobs', { status })}">Clear</a>`}
    </div>
  </form>`;
}

function jobTable(visit: Visit, jobs: Job[]): Html {
  const { link } = visit;
  return table(jobs, ({ id }) => id, [
    { title: 'Status', style: 'status', cell: ({ status }) => statusBadge(status) },
    {
      title: 'Job',
      style: 'grow',
      cell: (job) =>
        html`<a class="inline" href="${link(`jobs/${job.id}`)}"><span class="name">${job.handler}</span> <span class="faint">#${job.id}</span></a>${summary(job)}`,
    },
    {
      title: 'Queue',
      style: 'extra',
      cell: ({ queue }) => html`<a class="chip" href="${link('jobs', { queue })}">${queue}</a>`,
    },
    {
      title: 'Attempts',
      style: 'number extra',
      cell: (job) => html`${job.attempts} <span class="faint">/ ${job.maxAttempts}</span>`,
    },
    { title: 'When', style: 'soft extra', cell: moment },
    { title: 'Actions', style: 'actions', cell: (job) => jobButtons(visit, job) },
  ]);
}

function summary({ status, errors, payload }: Job): Content {
  const error = status === 'buried' || status === 'pending' ? errors.at(-1) : undefined;
  if (error)
    return html`<div class="preview toned buried">${`${error.name}: ${error.message}`.slice(0, PREVIEW_CHARS)}</div>`;
  if (payload === undefined) return html`<div class="preview">No payload</div>`;
  // A long payload comes as the start of its stored text.
  const text = typeof payload === 'string' ? payload.slice(0, PREVIEW_CHARS) : valueText(payload, PREVIEW_CHARS);
  return html`<div class="preview">${text}</div>`;
}

function moment({ status, waitingFor, availableAt, startedAt, finishedAt }: Job): Content {
  if (status === 'processing') return html`Started ${when(startedAt)}`;
  if (status !== 'pending') return html`Ended ${when(finishedAt)}`;
  if (waitingFor === 'dependency') return 'After other jobs';
  if (waitingFor === 'limit') return 'Held by a limit';
  return html`${waitingFor === 'retry' ? 'Retries' : 'Due'} ${when(availableAt)}`;
}
