import { parseId, parseKey, parseName, parseObject, type Parsed } from '../job/input.js';
import { parseStatus } from '../job/job.js';

const PARSERS = { status: parseStatus, queue: parseName, handler: parseName, group: parseKey, batchId: parseId };

export type Filter = Parsed<typeof PARSERS>;

/** For a page. A form sends its blank fields too, and other tools add keys of their own. */
export function looseFilter(query: URLSearchParams): Filter {
  return strictFilter([...query].filter(([key, value]) => Object.hasOwn(PARSERS, key) && value.trim()));
}

/** For a change, where a key that was dropped would widen it to other jobs. */
export function strictFilter(query: Iterable<[string, string]>): Filter {
  return parseObject(Object.fromEntries(query), PARSERS, 'the filter');
}

/** Such as "every buried job in the queue emails". */
export function describeFilter({ status, queue, handler, group, batchId }: Filter): string {
  const words = [
    'every',
    status,
    'job',
    handler && `of the handler “${handler}”`,
    queue && `in the queue “${queue}”`,
    group && `in the group “${group}”`,
    batchId && `in batch ${batchId}`,
  ];
  return words.filter(Boolean).join(' ');
}
