import type { AttemptError, Job } from '../../job/job.js';
import { Priority } from '../../job/priority.js';
import { jobButtons } from '../view/buttons.js';
import { duration, utc, when } from '../view/format.js';
import { type Content, html, type Html } from '../view/html.js';
import { card, heading, statusBadge, table } from '../view/parts.js';
import { valueHtml, valueText } from '../view/value.js';
import { Refusal, type Screen, type Visit } from '../visit.js';
import { limitTable } from './limits.js';
import { explain } from './why.js';

type ValueName = 'payload' | 'result' | 'progress';

const MAX_VALUE_CHARS = 20_000;
const MAX_PARENTS = 20;

async function findJob({ queuety }: Visit, id: number): Promise<Job> {
  const job = await queuety.find(id);
  if (!job) throw new Refusal(404, `There is no job ${id}. It may have been deleted or pruned.`);
  return job;
}

/** The uncut value, as plain text. */
export function wholeValue(name: ValueName) {
  return async (visit: Visit, id: number) => valueText((await findJob(visit, id))[name]);
}

export async function jobPage(visit: Visit, id: number): Promise<Screen> {
  const { inspector, link } = visit;
  const [job, limits] = await Promise.all([findJob(visit, id), inspector.limitsOf(id)]);
  const [reasons, parents] = await Promise.all([explain(visit, job), parentCard(visit, job)]);
  const title = html`<span>${job.handler}</span> ${statusBadge(job.status)}`;
  const about = html`<a href="${link('jobs')}">Jobs</a> / #${id}`;
  const body = html`${heading(title, about, jobButtons(visit, job, link('jobs')))}
    <div class="notices">${reasons}</div>
    <div class="columns">
      <div class="stack">
        ${job.errors.length > 0 && card('Failed attempts', job.errors.toReversed().map(failure))}
        ${parents}
        ${limits.length > 0 && card('Limits', limitTable(visit, limits))}
        ${job.progress !== null && valueCard(visit, job, 'Progress')}
        ${valueCard(visit, job, 'Payload')}
        ${job.result !== null && valueCard(visit, job, 'Result')}
      </div>
      <div class="stack">${card('Details', details(visit, job))}${card('Timeline', timeline(job))}</div>
    </div>`;
  return { section: 'Jobs', title: `${job.handler} #${id}`, body };
}

function valueCard({ link }: Visit, job: Job, title: Capitalize<ValueName>): Html {
  const name = title.toLowerCase() as ValueName;
  if (job[name] === undefined) return card(title, html`<p class="padded faint">None</p>`);
  const { code, isCut } = valueHtml(job[name], MAX_VALUE_CHARS);
  const whole = html`<a class="soft" href="${link(`jobs/${job.id}/${name}`)}">${isCut ? 'Cut short. Open all of it' : 'Open as text'}</a>`;
  return card(title, html`<pre tabindex="0">${code}</pre>`, whole);
}

function failure({ attempt, at, name, message, stack }: AttemptError, index: number): Html {
  return html`<details class="failure" data-key="${attempt}" ${index === 0 && html`open`}>
    <summary><span><strong class="toned buried">${name}</strong> ${message}</span><span class="faint">Attempt ${attempt} · ${when(at)}</span></summary>
    <pre tabindex="0">${stack ?? 'No stack trace was recorded.'}</pre>
  </details>`;
}

async function parentCard({ queuety, link }: Visit, { dependsOn }: Job): Promise<Content> {
  if (dependsOn.length === 0) return false;
  const rows = await Promise.all(
    dependsOn.slice(0, MAX_PARENTS).map(async (id) => ({ id, job: await queuety.find(id) })),
  );
  const parents = table(rows, ({ id }) => id, [
    {
      title: 'Job',
      style: 'grow',
      cell: ({ id, job }) =>
        html`<a class="inline" href="${link(`jobs/${id}`)}"><span class="name">${job?.handler}</span> <span class="faint">#${id}</span></a>`,
    },
    { title: 'Status', cell: ({ job }) => (job ? statusBadge(job.status) : 'Deleted or pruned') },
  ]);
  const more =
    dependsOn.length > MAX_PARENTS && html`<span class="faint">The first ${MAX_PARENTS} of ${dependsOn.length}</span>`;
  return card('Depends on', parents, more);
}

function details({ link }: Visit, job: Job): Html {
  const { queue, handler, batchId, startedAt, finishedAt } = job;
  const facts: [string, Content][] = [
    ['Handler', html`<a href="${link('jobs', { handler })}">${handler}</a>`],
    ['Queue', html`<a class="chip" href="${link('jobs', { queue })}">${queue}</a>`],
    ['Priority', Object.entries(Priority).find(([, level]) => level === job.priority)?.[0]],
    ['Attempts', `${job.attempts} of ${job.maxAttempts}`],
    ['Last run took', startedAt && finishedAt && job.status !== 'cancelled' && duration(+finishedAt - +startedAt)],
    ['Batch', batchId && html`<a href="${link('jobs', { batchId })}">#${batchId}</a>`],
  ];
  return html`<dl>${facts.map(([name, value]) => !!value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function timeline({ status, createdAt, availableAt, startedAt, finishedAt, attempts }: Job): Html {
  const steps = [
    { name: 'Dispatched', at: createdAt, tone: 'cancelled' },
    { name: 'Due', at: availableAt, tone: 'pending' },
    { name: attempts > 1 ? 'Last started' : 'Started', at: startedAt, tone: 'processing' },
    { name: 'Ended', at: finishedAt, tone: status },
  ];
  // A job that waits for a retry has started before it is due.
  const items = steps
    .flatMap(({ at, ...step }) => (at ? { at, ...step } : []))
    .sort((a, b) => +a.at - +b.at)
    .map(
      ({ name, at, tone }) => html`<li class="${tone}"><span>${name}</span>${when(at)}<small>${utc(at)}</small></li>`,
    );
  return html`<ol class="timeline">${items}</ol>`;
}
