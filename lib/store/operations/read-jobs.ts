import { chunks } from '../../job/collections.js';
import type { ErrorRecord } from '../../job/error-record.js';
import { FINISHED_STATUSES, type Job } from '../../job/job.js';
import { rulesWithBudgets } from '../../job/limits.js';
import { decode } from '../../job/payload.js';
import type { LimitInUse } from '../../job/reports.js';
import { readLimits } from '../lanes.js';
import { type Operation, select } from '../operation.js';
import { Flag, readJson, readOptions, STATE_COLUMNS, type StateRow } from '../rows.js';
import { MAX_ROWS, type Scope, type StoreSettings } from '../scope.js';
import { list, type Sql, sql } from '../sql.js';
import { readLedger } from './usage.js';

export interface JobRow extends StateRow {
  created_at: number;
  started_at: number;
  finished_at: number | null;
  /** `null` for a live job. */
  status: number | null;
  /** 0 unless a worker has it. */
  claim: number;
  blockers: number;
  payload: string | null;
  progress: string | null;
  result: string | null;
  now: number;
}

/** Each statement reads both tables, so a job that is moving between them is seen once. */
export function* readJobRows(db: Scope, ids: readonly number[], maxChars?: number): Operation<JobRow[]> {
  const { dialect } = db;
  const value = (column: Sql) => (maxChars ? sql`SUBSTR(${column}, 1, ${maxChars}) AS ${column}` : column);
  const shared = sql`${STATE_COLUMNS}, created_at, started_at, ${value(sql`payload`)}, ${value(sql`progress`)}`;
  let rows: JobRow[] = [];
  for (const some of chunks(ids, MAX_ROWS)) {
    const found = yield* select<JobRow>(sql`
      SELECT ${shared}, status, finished_at, ${value(sql`result`)}, 0 AS claim, 0 AS blockers, 0 AS now
      FROM ${dialect.via('history')} WHERE id IN ${list(some)}
      UNION ALL SELECT ${shared}, NULL, NULL, NULL, claim, blockers, ${dialect.now}
      FROM ${dialect.via('jobs')} WHERE id IN ${list(some)} AND flags & ${Flag.DeleteRequested} = 0`);
    rows = rows.concat(found);
  }
  return rows;
}

/** In no particular order, and without those that do not exist. */
export function* findJobs(db: Scope, ids: readonly number[], maxChars?: number): Operation<Job[]> {
  const rows = yield* readJobRows(db, ids, maxChars);
  const jobs = rows.map((row) => toJob(row, db.settings));
  const limited = jobs.flatMap((job, index) => {
    const { limits } = rows[index]!;
    if (job.status !== 'pending' || job.waitingFor || !limits) return [];
    return { job, rules: rulesWithBudgets(readLimits(limits), job.queue, db.settings.budgets) };
  });
  if (limited.length === 0) return jobs;
  const ledger = yield* readLedger(
    db,
    limited.flatMap(({ rules }) => rules),
  );
  for (const { job, rules } of limited) if (ledger.room(rules) < 1) job.waitingFor = 'limit';
  return jobs;
}

/** The limits that a live job is under, and how much of each is in use. */
export function* readRules(db: Scope, id: number): Operation<LimitInUse[]> {
  const [row] = yield* db.selectByIds<Pick<StateRow, 'queue' | 'limits'>>('jobs', [id], {
    columns: sql`queue, limits`,
  });
  if (!row?.limits) return [];
  const rules = rulesWithBudgets(readLimits(row.limits), row.queue, db.settings.budgets);
  const ledger = yield* readLedger(db, rules);
  return rules.map((rule) => ({
    kind: rule.kind,
    key: rule.key,
    used: ledger.used(rule),
    max: rule.max,
    windowMs: rule.windowMs ?? null,
  }));
}

export function toJob(row: JobRow, settings: StoreSettings): Job {
  const status = row.status === null ? (row.claim === 0 ? 'pending' : 'processing') : FINISHED_STATUSES[row.status]!;
  const errors = readJson<(ErrorRecord & { attempt: number; at: number })[]>(row.errors, []);
  return {
    id: row.id,
    handler: row.handler,
    payload: decodeOrShow(row.payload),
    queue: row.queue,
    priority: row.priority,
    status,
    waitingFor: status === 'pending' ? waitingFor(row) : null,
    attempts: row.attempts,
    maxAttempts: row.max_attempts ?? settings.maxAttempts,
    createdAt: new Date(row.created_at),
    availableAt: new Date(row.run_at),
    startedAt: row.started_at === 0 ? null : new Date(row.started_at),
    finishedAt: row.finished_at === null ? null : new Date(row.finished_at),
    result: decodeOrShow(row.result) ?? null,
    progress: decodeOrShow(row.progress) ?? null,
    errors: errors.map((error) => ({ ...error, at: new Date(error?.at) })),
    dependsOn: readOptions(row).dependsOn ?? [],
    batchId: row.batch_id,
  };
}

function waitingFor(row: JobRow): Job['waitingFor'] {
  if (row.blockers > 0) return 'dependency';
  if (row.run_at <= row.now) return null;
  return row.flags & Flag.Retrying ? 'retry' : 'delay';
}

/** A damaged value is given as the stored text, so that it can be looked at. */
export function decodeOrShow(text: string | null): unknown {
  try {
    return decode(text);
  } catch {
    return text;
  }
}

/** Those of the ids that are still live. */
export function* liveIds(db: Scope, ids: readonly number[]): Operation<Set<number>> {
  return new Set((yield* db.selectByIds<{ id: number }>('jobs', ids, { columns: sql`id` })).map((row) => row.id));
}
