import { parseId } from '../../job/input.js';
import type { Content } from '../view/html.js';
import { pager } from '../view/parts.js';
import type { Query, Visit } from '../visit.js';

export const PAGE_SIZE = 50;

/** Reads the page that `before` in the address asks for, newest first, with the links to the others. */
export async function readPage<Row extends { id: number }>(
  { query, link }: Visit,
  { route, filter }: { route: string; filter?: Query },
  read: (page: { before?: number; limit: number }) => Promise<Row[]>,
): Promise<{ rows: Row[]; footer: Content }> {
  const before = query.has('before') ? parseId(query.get('before'), 'before') : undefined;
  const found = await read({ before, limit: PAGE_SIZE + 1 });
  const rows = found.slice(0, PAGE_SIZE);
  const footer = pager([
    ['Newest', before !== undefined && link(route, filter)],
    ['Older', found.length > PAGE_SIZE && link(route, { ...filter, before: rows.at(-1)!.id })],
  ]);
  return { rows, footer };
}
