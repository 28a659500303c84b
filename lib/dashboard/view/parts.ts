import type { JobStatus } from '../../job/job.js';
import { capital, count } from './format.js';
import { type Content, html, type Html } from './html.js';
import { icon, type IconName } from './icons.js';

/** A status has its own colour. */
export type Tone = JobStatus | 'warning' | 'accent';

export interface Column<Row> {
  title: string;
  /** `number` aligns right, `grow` takes the spare width, and `extra` is left out on a narrow screen. */
  style?: string;
  cell(row: Row): Content;
}

export function heading(title: Content, about: Content, aside?: Content): Html {
  return html`<div class="heading"><div><h1>${title}</h1><p>${about}</p></div><div class="buttons">${aside}</div></div>`;
}

export function card(title: Content, body: Content, aside?: Content): Html {
  return html`<section class="card">${title && html`<header><h2>${title}</h2>${aside}</header>`}${body}</section>`;
}

/** `keyOf` lets a live refresh keep each row, and the focus in it, while others come and go. */
export function table<Row>(rows: readonly Row[], keyOf: (row: Row) => string | number, columns: Column<Row>[]): Html {
  const titles = columns.map(({ title, style }) => html`<th scope="col" class="${style}"><span>${title}</span></th>`);
  const cells = (row: Row) => columns.map((column) => html`<td class="${column.style}">${column.cell(row)}</td>`);
  return html`<div class="scroll"><table><thead><tr>${titles}</tr></thead><tbody>${rows.map(
    (row) => html`<tr data-key="${keyOf(row)}">${cells(row)}</tr>`,
  )}</tbody></table></div>`;
}

export function empty(name: IconName, title: string, hint: Content): Html {
  return html`<div class="empty">${icon(name)}<strong>${title}</strong><p>${hint}</p></div>`;
}

export function notice(tone: Tone, title: Content, detail?: Content): Html {
  const name = tone === 'accent' ? 'pending' : tone;
  return html`<div class="notice ${tone}">${icon(name)}<div><strong>${title}</strong>${detail && html`<p>${detail}</p>`}</div></div>`;
}

export function badge(text: string, tone?: Tone): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function statusBadge(status: JobStatus): Html {
  return html`<span class="badge ${status}">${icon(status)}<span>${capital(status)}</span></span>`;
}

export function tabs(label: string, items: { href: string; text: Content; isCurrent: boolean }[]): Html {
  return html`<nav class="tabs" aria-label="${label}">${items.map(
    ({ href, text, isCurrent }) => html`<a href="${href}" aria-current="${String(isCurrent)}">${text}</a>`,
  )}</nav>`;
}

/** A count that links to the jobs behind it. */
export function countLink(value: number, href: string, tone?: Tone): Html {
  return value === 0
    ? html`<span class="faint">0</span>`
    : html`<a class="toned ${tone}" href="${href}">${count(value)}</a>`;
}

/** A bar of shares of `total`. It is SVG because the content security policy allows no style attribute. */
export function meter(total: number, shares: [Tone, number][]): Html {
  let x = 0;
  const bars = shares.map(([tone, value]) => {
    const width = (100 * value) / (total || 1);
    x += width;
    return html`<rect class="${tone}" x="${(x - width).toFixed(2)}" width="${width.toFixed(2)}" height="1"/>`;
  });
  return html`<svg class="meter" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">${bars}</svg>`;
}

export function pager(links: [text: string, href: string | false][]): Content {
  const buttons = links.flatMap(([text, href]) => (href ? html`<a class="button" href="${href}">${text}</a>` : []));
  return buttons.length > 0 && html`<footer><nav class="buttons" aria-label="Pages">${buttons}</nav></footer>`;
}

export function joined(items: Content[], separator = ', '): Content {
  return items.map((item, index) => [index > 0 && separator, item]);
}
