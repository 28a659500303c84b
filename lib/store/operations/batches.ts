import { entry } from '../../job/collections.js';
import type { Batch, FinishedStatus } from '../../job/job.js';
import type { JobOptions } from '../../job/job-options.js';
import { DEFAULT_QUEUE } from '../../job/limits.js';
import { BEGIN, type Operation, select } from '../operation.js';
import { readJson } from '../rows.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';
import { hookJob } from './hooks.js';
import { insertJobs, type NewJob } from './insert.js';

export type CallbackName = 'onFailure' | 'onSuccess' | 'onFinish';

/** What a batch is still to do. A callback is removed as it fires, so it fires once. */
export interface BatchPlan extends Pick<JobOptions, 'context' | 'trace'> {
  /** The callbacks' queue. By default, that of the member whose end makes them due, since some worker serves it. */
  queue?: string;
  allowFailures: boolean;
  callbacks: { on: CallbackName; hook: string; payload: string | null }[];
}

interface BatchRow {
  id: number;
  name: string | null;
  total: number;
  completed: number;
  failed: number;
  cancelled: number;
  created_at: number;
  finished_at: number | null;
}

const BATCH_COLUMNS = sql`id, name, total, completed, failed, cancelled, created_at, finished_at`;
const NO_PLAN: BatchPlan = { allowFailures: false, callbacks: [] };

/** Changes to the counts of batches, gathered so that each batch is locked and written once. */
export class BatchChanges {
  readonly byId = new Map<number, Record<FinishedStatus, number> & { queue: string }>();

  add({ batch_id, queue }: { batch_id: number | null; queue: string }, status: FinishedStatus, change: number): this {
    if (batch_id !== null)
      entry(this.byId, batch_id, () => ({ queue, completed: 0, buried: 0, cancelled: 0 }))[status] += change;
    return this;
  }
}

export function* insertBatch(
  db: Scope,
  jobs: readonly NewJob[],
  { name, plan }: { name: string | null; plan: BatchPlan },
): Operation<Batch> {
  yield BEGIN;
  const row = {
    name,
    total: jobs.length,
    completed: 0,
    failed: 0,
    cancelled: 0,
    created_at: db.dialect.now,
    plan: JSON.stringify(plan),
  };
  const [batchId] = (yield* db.insertSerial('batches', [row])) as [number];
  if (jobs.length > 0) yield* insertJobs(db, jobs, { batchId });
  else yield* countMembers(db, new BatchChanges().add({ batch_id: batchId, queue: DEFAULT_QUEUE }, 'completed', 0));
  return (yield* findBatch(db, batchId))!;
}

/** Applies the changes, and enqueues the callbacks that they make due. */
export function* countMembers(db: Scope, changes: BatchChanges): Operation {
  if (changes.byId.size === 0) return;
  const ids = [...changes.byId.keys()].sort((a, b) => a - b);
  const rows = yield* db.selectByIds<BatchRow & { plan: string }>('batches', ids, {
    columns: sql`${BATCH_COLUMNS}, plan`,
    lock: 'wait',
  });
  const hooks: NewJob[] = [];
  const plans = [];
  for (const row of rows) {
    const change = changes.byId.get(row.id)!;
    row.completed += change.completed;
    row.failed += change.buried;
    row.cancelled += change.cancelled;
    const hasEnded = row.completed + row.failed + row.cancelled >= row.total;
    row.finished_at = hasEnded ? yield* db.now() : null;

    const plan = { ...NO_PLAN, ...readJson<Partial<BatchPlan>>(row.plan, {}) };
    const isDue = {
      onFailure: row.failed > 0,
      onSuccess: hasEnded && (plan.allowFailures || row.completed === row.total),
      onFinish: hasEnded,
    };
    const due = plan.callbacks.filter(({ on }) => isDue[on]);
    if (due.length === 0) continue;
    for (const { hook, payload } of due)
      hooks.push(hookJob(hook, { ...plan, queue: plan.queue ?? change.queue, payload, subject: toBatch(row) }));
    plans.push({
      id: row.id,
      plan: JSON.stringify({ ...plan, callbacks: plan.callbacks.filter(({ on }) => !isDue[on]) }),
    });
  }
  yield* db.updateRows(
    'batches',
    rows.map(({ id, completed, failed, cancelled, finished_at }) => ({
      id,
      completed,
      failed,
      cancelled,
      finished_at,
    })),
  );
  yield* db.updateRows('batches', plans);
  yield* insertJobs(db, hooks);
}

export function* findBatch(db: Scope, id: number): Operation<Batch | null> {
  const [row] = yield* db.selectByIds<BatchRow>('batches', [id], { columns: BATCH_COLUMNS });
  return row ? toBatch(row) : null;
}

export function* listBatches(db: Scope, { before, limit }: { before?: number; limit: number }): Operation<Batch[]> {
  const where = sql`id < ${before ?? Number.MAX_SAFE_INTEGER}`;
  return (yield* select<BatchRow>(
    sql`SELECT ${BATCH_COLUMNS} FROM ${db.tables.batches} WHERE ${where} ORDER BY id DESC LIMIT ${limit}`,
  )).map(toBatch);
}

function toBatch({ id, name, total, completed, failed, cancelled, created_at, finished_at }: BatchRow): Batch {
  const ended = completed + failed + cancelled;
  return {
    id,
    name,
    total,
    pending: total - ended,
    completed,
    failed,
    cancelled,
    progress: total === 0 ? 100 : Math.floor((ended * 100) / total),
    createdAt: new Date(created_at),
    finishedAt: finished_at === null ? null : new Date(finished_at),
  };
}
