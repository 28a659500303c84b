import type { LimitInUse } from '../../job/reports.js';
import { count, exactDuration } from '../view/format.js';
import { html, type Html } from '../view/html.js';
import { badge, card, empty, heading, meter, table } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';

const MAX_ROWS = 200;

const MEASURES = { concurrency: 'Jobs at once', rate: 'Starts', budget: 'Cost units at once', failures: 'Failures' };

export async function limitsPage(visit: Visit): Promise<Screen> {
  const limits = await visit.inspector.limitsInUse(MAX_ROWS);
  const about =
    limits.length < MAX_ROWS ? 'In use right now, across all workers.' : `The ${MAX_ROWS} most used right now.`;
  const nothing = empty(
    'limits',
    'No limits in use',
    'Rates, concurrency limits and budgets show here while jobs hold a part of them.',
  );
  const body = html`${heading('Limits', about)}${card(false, limits.length > 0 ? limitTable(visit, limits) : nothing)}`;
  return { section: 'Limits', title: 'Limits', body };
}

export function limitTable({ link }: Visit, limits: LimitInUse[]): Html {
  const isFull = ({ used, max }: LimitInUse) => max !== null && used >= max;
  return table(limits, ({ kind, key, windowMs }) => `${kind} ${windowMs} ${key}`, [
    {
      title: 'Limit',
      style: 'grow',
      cell: ({ kind, key, windowMs }) => {
        const [, field, value] = /^(group|handler|queue):(.*)$/s.exec(key) ?? [];
        const name = field
          ? html`<a class="name" href="${link('jobs', { [field]: value })}">${key}</a>`
          : html`<span class="name">${key}</span>`;
        return html`${name}<div class="note">${MEASURES[kind]}${!!windowMs && ` in any ${exactDuration(windowMs)}`}</div>`;
      },
    },
    { title: 'State', style: 'extra', cell: (limit) => (isFull(limit) ? badge('Full', 'warning') : badge('Open')) },
    {
      title: 'In use',
      cell: (limit) =>
        html`<div class="gauge wide">${meter(limit.max ?? Infinity, [[isFull(limit) ? 'warning' : 'processing', limit.used]])}
          <span>${count(limit.used)} <span class="faint">/ ${limit.max === null ? '∞' : count(limit.max)}</span></span></div>`,
    },
  ]);
}
