import { html } from '../view/html.js';
import { card, empty, heading } from '../view/parts.js';
import type { Screen, Visit } from '../visit.js';

export function problemPage({ link }: Pick<Visit, 'link'>, problem: { status: number; message: string }): Screen {
  const title = { 400: 'Cannot show this', 404: 'Not found' }[problem.status] ?? 'The queue could not be read';
  const back = html`<a href="${link('overview')}">Back to the overview</a>`;
  return {
    title,
    body: html`${heading(title, `Status ${problem.status}`)}${card(false, empty('warning', problem.message, back))}`,
  };
}
