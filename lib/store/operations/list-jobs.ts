import { highest } from '../../job/collections.js';
import type { FinishedStatus, Job, JobStatus } from '../../job/job.js';
import { keyOf } from '../lanes.js';
import { type Operation, selectIds } from '../operation.js';
import { UNLISTED_FLAGS } from '../rows.js';
import type { Scope } from '../scope.js';
import { allOf, sql } from '../sql.js';
import { listBundled } from './list-bundled.js';
import { findJobs } from './read-jobs.js';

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
  return highest([...live, ...finished], query.limit);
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
  if ([status, queue, handler, group, batchId].some((filter) => filter !== undefined))
    return yield* listBundled(db, query);
  return yield* selectIds(
    sql`SELECT id FROM ${db.dialect.via('history')} WHERE ${matches(db, query)} ORDER BY id DESC LIMIT ${limit}`,
  );
}
