import type { Batch, JobStatus } from '../../job/job.js';
import { count, plural, when } from '../view/format.js';
import { html, type Html } from '../view/html.js';
import { card, countLink, empty, heading, meter, table } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';
import { readPage } from './paging.js';

export async function batchesPage(visit: Visit): Promise<Screen> {
  const { rows, footer } = await readPage(visit, { route: 'batches' }, (page) => visit.inspector.batches(page));
  const nothing = empty('batches', 'No batches', html`Group jobs with <code>createBatch()</code> to follow them here.`);
  const body = html`${heading('Batches', 'Open a batch to see, retry or cancel its jobs.')}
    ${card(false, [rows.length > 0 ? batchTable(visit, rows) : nothing, footer])}`;
  return { section: 'Batches', title: 'Batches', body };
}

export function batchTable({ link }: Visit, batches: Batch[]): Html {
  const jobsOf = (batchId: number, status?: JobStatus) => link('jobs', { status, batchId });
  return table(batches, ({ id }) => id, [
    {
      title: 'Batch',
      style: 'grow',
      cell: ({ id, name, total, createdAt }) =>
        html`<a class="inline" href="${jobsOf(id)}"><span class="name">${name ?? 'Batch'}</span> <span class="faint">#${id}</span></a>
          <div class="note">${plural(total, 'job')} · ${when(createdAt)}</div>`,
    },
    {
      title: 'Progress',
      cell: ({ total, completed, failed, cancelled, progress }) =>
        html`<div class="gauge">${meter(total, [
          ['completed', completed],
          ['buried', failed],
          ['cancelled', cancelled],
        ])}<span>${progress}%</span></div>`,
    },
    {
      title: 'Left',
      style: 'number extra',
      cell: ({ pending }) => html`<span class="${pending === 0 && 'faint'}">${count(pending)}</span>`,
    },
    {
      title: 'Completed',
      style: 'number extra',
      cell: ({ id, completed }) => countLink(completed, jobsOf(id, 'completed')),
    },
    { title: 'Buried', style: 'number', cell: ({ id, failed }) => countLink(failed, jobsOf(id, 'buried'), 'buried') },
    {
      title: 'Cancelled',
      style: 'number extra',
      cell: ({ id, cancelled }) => countLink(cancelled, jobsOf(id, 'cancelled')),
    },
    { title: 'Finished', style: 'number soft extra', cell: ({ finishedAt }) => when(finishedAt) },
  ]);
}
