import type { HandlerRef } from '../handlers/handler.js';
import type { Registry } from '../handlers/registry.js';
import { parseId, parseKey, parseName, parseObject, type Parser, parseWhole } from '../job/input.js';
import { type JobStatus, parseStatus } from '../job/job.js';
import type { JobQuery } from '../store/operations/list-jobs.js';

/** Which jobs are meant. Each key that is set must match. */
export interface JobFilter {
  status?: JobStatus;
  queue?: string;
  handler?: HandlerRef;
  /** A concurrency group. */
  group?: string | number;
  batchId?: number;
}

/** One page of a listing, newest first. */
export interface Page {
  /** 50 by default, and at most 10,000. */
  limit?: number;
  /** Only ids below this: the last id of the page before. */
  before?: number;
}

export const DEFAULT_LIMIT = 50;
export const PAGE_PARSERS = {
  limit: ((value, label) => parseWhole(value, label, [1, 10_000])) satisfies Parser<number>,
  before: parseId,
};

export function filterParsers(registry: Registry) {
  const handler: Parser<string> = (value, label) => registry.nameOf(value, label);
  return { status: parseStatus, queue: parseName, handler, group: parseKey, batchId: parseId };
}

export function parseQuery(value: unknown, registry: Registry): JobQuery {
  return {
    limit: DEFAULT_LIMIT,
    ...parseObject(value, { ...filterParsers(registry), ...PAGE_PARSERS }, 'the filter of list()'),
  };
}
