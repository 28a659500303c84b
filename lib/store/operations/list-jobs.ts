import { chunks } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus, type Job, type JobStatus } from '../../job/job.js';
import { keyOf } from '../lanes.js';
import { type Operation, selectIds } from '../operation.js';
import { statusCode, UNLISTED_FLAGS } from '../rows.js';
import { MAX_RUN } from '../runs.js';
import type { Scope } from '../scope.js';
import { shelfOf } from '../shelves.js';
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
  /** Cuts each payload, result and progress to this length. One that is cut is given as text. */
  maxChars?: number;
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
    jobs.push(
      ...(yield* findJobs(db, ids, query.maxChars)).filter((job) => !query.status || job.status === query.status),
    );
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

function matches({ dialect }: Scope, { queue, handler, before }: JobQuery) {
  return allOf(
    queue !== undefined && sql`queue = ${dialect.name(queue)}`,
    handler !== undefined && sql`handler = ${dialect.name(handler)}`,
    before !== undefined && sql`id < ${before}`,
  );
}

function liveMatches(db: Scope, query: JobQuery): Operation<number[]> {
  const { status, group, batchId, limit } = query;
  const where = allOf(
    matches(db, query),
    sql`flags & ${UNLISTED_FLAGS} = 0`,
    status && (status === 'pending' ? sql`claim = 0` : sql`claim <> 0`),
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
      matches(db, query),
      status && sql`status + 0 = ${statusCode(status)}`,
      group !== undefined && batchId !== undefined && sql`group_key + 0 = ${keyOf(group)}`,
    );
    return yield* selectIds(
      sql`SELECT id FROM ${dialect.via('history', index)} WHERE ${where} ORDER BY ${column} DESC, id DESC LIMIT ${limit}`,
    );
  }
  if (status === undefined && queue === undefined && handler === undefined) {
    return yield* selectIds(
      sql`SELECT id FROM ${dialect.via('history')} WHERE ${matches(db, query)} ORDER BY id DESC LIMIT ${limit}`,
    );
  }
  return yield* shelvedMatches(db, query);
}

/** A shelf holds the finished jobs of one queue, handler and status. The tallies say which shelves have any. */
function* shelvedMatches(db: Scope, { status, queue, handler, limit, ...query }: JobQuery): Operation<number[]> {
  const before = Math.min(query.before ?? Infinity, Number.MAX_SAFE_INTEGER - MAX_RUN);
  const shelves = (yield* readCounts(db)).entries().flatMap(([itsQueue, itsHandler, counts]) => {
    if ((queue ?? itsQueue) !== itsQueue || (handler ?? itsHandler) !== itsHandler) return [];
    const statuses = FINISHED_STATUSES.filter((each, code) => counts[code] && (status ?? each) === each);
    return statuses.map((each) => [shelfOf(itsQueue, itsHandler, each)]);
  });
  let entries: { id: number; run_from: number | null }[] = [];
  for (const some of chunks(shelves, SHELVES_PER_STATEMENT)) {
    const floor = entries.length > limit ? entries.at(-1)!.id : 0;
    // A run that `before` cuts through has its entry above it.
    const rows = yield* db.dialect.seekEach<(typeof entries)[number]>(
      some,
      (shelf) => sql`
      SELECT id, run_from FROM (
        SELECT id, run_from FROM ${db.dialect.via('history', 'shelf')}
        WHERE ${db.dialect.seek(sql`shelf`, shelf)} AND id < ${before + MAX_RUN} AND COALESCE(run_from, id) < ${before}
        ORDER BY shelf DESC, id DESC LIMIT ${limit + 1}
      ) shelved WHERE id > ${floor}`,
    );
    entries = [...entries, ...rows].sort((a, b) => b.id - a.id).slice(0, limit + 1);
  }
  const ids: number[] = [];
  for (const { id, run_from } of entries) {
    if (ids.length >= limit) break;
    const inRun = sql`id BETWEEN ${run_from} AND ${Math.min(id, before - 1)} ORDER BY id DESC LIMIT ${limit - ids.length}`;
    ids.push(
      ...(run_from === null ? [id] : yield* selectIds(sql`SELECT id FROM ${db.dialect.via('history')} WHERE ${inRun}`)),
    );
  }
  return ids;
}
