import type { Inspector } from '../inspect/inspector.js';
import type { QueuetyService } from '../queuety.service.js';
import type { Html } from './view/html.js';

export type Query = Record<string, string | number | null | undefined>;

/** One request, as a page or an action sees it. */
export interface Visit {
  queuety: QueuetyService;
  inspector: Inspector;
  readOnly: boolean;
  query: URLSearchParams;
  /** The address of one of the dashboard's routes. Keys with no value are left out. */
  link(this: void, route: string, query?: Query): string;
}

export type Section = 'Overview' | 'Jobs' | 'Batches' | 'Schedules' | 'Limits' | 'Workers';

export interface Screen {
  section?: Section;
  title: string;
  body: Html;
}

/** A request that is understood and cannot be met. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Links are relative, so they hold under any prefix, even one that a proxy strips before the app sees it. */
export function linksFrom(path: string, depth: number): Visit['link'] {
  const levels = path.endsWith('/') ? depth : depth - 1;
  const root = levels < 0 ? `./${path.slice(path.lastIndexOf('/') + 1)}/` : '../'.repeat(levels) || './';
  return (route, query = {}) => {
    const search = new URLSearchParams();
    for (const [key, value] of Object.entries(query)) if (value != null) search.set(key, String(value));
    return `${root}${route}${search.size > 0 ? '?' : ''}${search.toString()}`;
  };
}
