import { chunks } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus, type Job, type JobStatus } from '../../job/job.js';
import { keyOf, routeOf } from '../lanes.js';
import { type Operation, selectIds } from '../operation.js';
import { statusCode, UNLISTED_FLAGS } from '../rows.js';
import type { Scope } from '../scope.js';
import { allOf, sql } from '../sql.js';
import { findJobs } from './read-jobs.js';
import { readCounts } from './tallies.js';

export interface JobQuery {
  status?: JobStatus;
  queue?: string;
  handler?: string;
  group?: string;
  batchId?: number;
  liveOnly?: boolean;
  /** Only ids below this. */
  before?: number;
  limit: number;
}

const SHELVES_PER_STATEMENT = 100;

function isFinished(status: JobStatus): status is FinishedStatus {
  return status !== 'pending' && status !== 'processing';
}

/** Newest first. */
export function* listJobs(db: Scope, query: JobQuery): Operation<Job[]> {
  const jobs: Job[] = [];
  // A job may change status between the two reads. Fill its place, since a short page means the end.
  for (let { before } = query; jobs.length < query.limit;) {
    const limit = query.limit - jobs.length;
    const ids = yield* listIds(db, { ...query, before, limit });
    jobs.push(...(yield* findJobs(db, ids)).filter((job) => !query.status || job.status === query.status));
    if (ids.length < limit) break;
    before = ids.at(-1);
  }
  return jobs.sort((a, b) => b.id - a.id);
}

/** Newest first. */
export function* listIds(db: Scope, query: JobQuery): Operation<number[]> {
  const { status } = query;
  // Live jobs first: one that ends meanwhile is then seen twice rather than never.
  const live = status && isFinished(status) ? [] : yield* liveMatches(db, query);
  const finished =
    query.liveOnly || (status && !isFinished(status)) ? [] : yield* finishedMatches(db, { ...query, status });
  return newest([...new Set([...live, ...finished])], query.limit);
}

function newest(ids: number[], limit: number): number[] {
  return ids.sort((a, b) => b - a).slice(0, limit);
}

function matches({ queue, handler, before }: JobQuery) {
  return allOf(
    queue !== undefined && sql`queue = ${queue}`,
    handler !== undefined && sql`handler = ${handler}`,
    before !== undefined && sql`id < ${before}`,
  );
}

function liveMatches(db: Scope, query: JobQuery): Operation<number[]> {
  const { status, group, batchId, limit } = query;
  const where = allOf(
    matches(query),
    sql`flags & ${UNLISTED_FLAGS} = 0`,
    status && (status === 'pending' ? sql`claim IS NULL` : sql`claim IS NOT NULL`),
    group !== undefined && sql`group_key = ${keyOf(group)}`,
    batchId !== undefined && sql`batch_id = ${batchId}`,
  );
  return selectIds(sql`SELECT id FROM ${db.dialect.via('jobs')} WHERE ${where} ORDER BY id DESC LIMIT ${limit}`);
}

function* finishedMatches(db: Scope, query: JobQuery & { status?: FinishedStatus }): Operation<number[]> {
  const { status, queue, handler, group, batchId, limit } = query;
  const { dialect } = db;
  if (batchId !== undefined || group !== undefined) {
    const [index, column, value] =
      batchId === undefined ? ['group', sql`group_key`, keyOf(group!)] : ['batch', sql`batch_id`, batchId];
    const where = allOf(
      dialect.seek(column, value),
      matches(query),
      status && sql`status + 0 = ${statusCode(status)}`,
      group !== undefined && batchId !== undefined && sql`group_key + 0 = ${keyOf(group)}`,
    );
    return yield* selectIds(
      sql`SELECT id FROM ${dialect.via('history', index)} WHERE ${where} ORDER BY ${column} DESC, id DESC LIMIT ${limit}`,
    );
  }
  if (status === undefined && queue === undefined && handler === undefined) {
    return yield* selectIds(
      sql`SELECT id FROM ${dialect.via('history')} WHERE ${matches(query)} ORDER BY id DESC LIMIT ${limit}`,
    );
  }
  return yield* shelvedMatches(db, query);
}

/** A shelf holds the finished jobs of one queue, handler and status. The tallies say which shelves have any. */
function* shelvedMatches(
  db: Scope,
  { status, queue, handler, before = Number.MAX_SAFE_INTEGER, limit }: JobQuery,
): Operation<number[]> {
  const shelves = (yield* readCounts(db)).entries().flatMap(([itsQueue, itsHandler, counts]) => {
    if ((queue ?? itsQueue) !== itsQueue || (handler ?? itsHandler) !== itsHandler) return [];
    const codes = FINISHED_STATUSES.flatMap((each, code) => (counts[code] && (status ?? each) === each ? code : []));
    return codes.map((code) => [routeOf(itsQueue, itsHandler) * 4 + code]);
  });
  let ids: number[] = [];
  for (const some of chunks(shelves, SHELVES_PER_STATEMENT)) {
    const floor = ids.length === limit ? ids.at(-1)! : 0;
    const rows = yield* db.dialect.seekEach<{ id: number }>(
      some,
      (shelf) => sql`
      SELECT id FROM (
        SELECT id FROM ${db.dialect.via('history', 'shelf')} WHERE ${db.dialect.seek(sql`shelf`, shelf)} AND id < ${before}
        ORDER BY shelf DESC, id DESC LIMIT ${limit}
      ) shelved WHERE id > ${floor}`,
    );
    ids = newest([...ids, ...rows.map((row) => row.id)], limit);
  }
  return ids;
}
