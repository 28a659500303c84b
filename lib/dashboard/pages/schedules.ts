import { parseCount } from '../../job/input.js';
import type { Schedule } from '../../job/schedule.js';
import { capital, exactDuration, when } from '../view/format.js';
import { html, type Html } from '../view/html.js';
import { badge, card, empty, heading, pager, table } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';
import { PAGE_SIZE } from './paging.js';

export async function schedulesPage(visit: Visit): Promise<Screen> {
  const { queuety, query, link } = visit;
  const page = parseCount(query.get('page') ?? 1, 'The page');
  const all = await queuety.schedules();
  const rows = all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const footer = pager([
    ['Previous', page > 1 && link('schedules', { page: page - 1 })],
    ['Next', all.length > page * PAGE_SIZE && link('schedules', { page: page + 1 })],
  ]);
  const nothing = empty(
    'schedules',
    'No schedules',
    html`Put <code>@QueuetySchedule()</code> on a handler to run it regularly.`,
  );
  const body = html`${heading('Schedules', 'Each tick makes one job, however many workers there are.')}
    ${card(false, [rows.length > 0 ? scheduleTable(visit, rows) : nothing, footer])}`;
  return { section: 'Schedules', title: 'Schedules', body };
}

function scheduleTable({ link }: Visit, schedules: Schedule[]): Html {
  return table(schedules, ({ name }) => name, [
    {
      title: 'Schedule',
      style: 'grow',
      cell: ({ name, handler, dormant }) =>
        html`<a class="name" href="${link('jobs', { handler })}">${name}</a>
          <div class="note">${dormant ? 'No live worker declares it' : `Runs ${handler}`}</div>`,
    },
    {
      title: 'Fires',
      cell: ({ cron, everyMs, timezone }) =>
        cron === null
          ? `Every ${exactDuration(everyMs ?? 0)}`
          : html`<code>${cron}</code><div class="note">${timezone}</div>`,
    },
    { title: 'Made by', style: 'soft extra', cell: ({ decorated }) => (decorated ? 'Decorator' : 'schedule()') },
    { title: 'Overlap', style: 'soft extra', cell: ({ overlap }) => capital(overlap) },
    { title: 'Catch-up', style: 'soft extra', cell: ({ catchUp }) => capital(catchUp) },
    { title: 'Last', style: 'number soft extra', cell: ({ lastRunAt }) => when(lastRunAt) },
    {
      title: 'Next',
      style: 'number',
      cell: ({ dormant, nextRunAt }) => (dormant ? badge('Dormant', 'warning') : when(nextRunAt)),
    },
  ]);
}
