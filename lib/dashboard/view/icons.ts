import { html, type Html } from './html.js';

const RING = 'M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15';

/** Strokes on a grid of 20 by 20. */
const PATHS = {
  overview: 'M2.5 10.5h3l2.5-6 4 11 2.5-5h3',
  jobs: 'M7.5 5h9.5M7.5 10h9.5M7.5 15h9.5M3 5h1M3 10h1M3 15h1',
  batches: 'M10 3l7.5 4-7.5 4-7.5-4zM2.5 10.5l7.5 4 7.5-4M2.5 14l7.5 4 7.5-4',
  schedules: 'M3.5 4.5h13v12h-13zM3.5 8.5h13M7 2.5v3M13 2.5v3',
  limits: 'M4.2 16a7.5 7.5 0 1 1 11.6 0M10 11.5l3.2-3.8',
  workers: 'M3 3.5h14v5.5h-14zM3 11.5h14v5.5h-14zM6 6.25h.5M6 14.25h.5',
  pending: `${RING}M10 6v4l2.5 2`,
  processing: `${RING}M8.5 7.2l4.2 2.8-4.2 2.8z`,
  completed: `${RING}M6.8 10.2l2.2 2.2 4.2-4.6`,
  buried: `${RING}M10 6.3v4.4M10 13.6v.1`,
  cancelled: `${RING}M4.8 4.8l10.4 10.4`,
  retry: 'M16.3 11.5a6.5 6.5 0 1 1-1.5-6l1.7 1.8M16.5 3.3v4h-4',
  cancel: 'M5 5l10 10M15 5l-10 10',
  delete: 'M3.5 5.5h13M8 5.5v-2.5h4v2.5M5.2 5.5l.8 11.5h8l.8-11.5M8.5 9v4.5M11.5 9v4.5',
  pause: 'M7 4.5v11M13 4.5v11',
  resume: 'M6 4l10 6-10 6z',
  warning: 'M10 3l8 13.5h-16zM10 8.2v3.6M10 14.1v.1',
  theme: `${RING}M10 2.5v15M10 7l3.5-3.5M10 11.5l6-6M10 16l7.3-7.3`,
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): Html {
  return html`<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="${PATHS[name]}"/></svg>`;
}

export const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 28 28" aria-hidden="true"><rect width="28" height="28" rx="8" fill="#5b5bd6"/><path d="M13.5 7.5a6 6 0 1 0 0 12a6 6 0 0 0 0-12M15 15.5l5.5 5.5" fill="none" stroke="#fff" stroke-width="2.6" stroke-linecap="round"/></svg>`;
