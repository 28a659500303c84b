import type { ErrorRecord } from '../../job/error-record.js';
import type { Rule } from '../../job/limits.js';
import { place, placeAgain, position, readLimits } from '../lanes.js';
import { BEGIN, type Operation } from '../operation.js';
import { Flag, readJson, readOptions, type StateRow, STOP_FLAGS } from '../rows.js';
import type { Scope } from '../scope.js';
import type { Row } from '../sql.js';
import { completeAsClaimed } from './complete.js';
import { type Ending, endJobs } from './end.js';
import { type LockedRow, lockJobs } from './lock-jobs.js';
import type { Completed, Failed, Outcome, Released } from './outcome.js';
import { keepTurns } from './turns.js';
import { chargeFailures, freeUsage, refundStarts } from './usage.js';

export interface FinishReport {
  /** Not written, because something that they need is locked. */
  busy: Outcome[];
  /** Written as they were given, rather than lost or overruled by a cancel. */
  applied: number;
}

const MAX_ERRORS = 25;
const WAIT_FLAGS = Flag.Retrying | Flag.Snoozed;

export function withError(row: StateRow, error: ErrorRecord, now: number): string {
  return JSON.stringify(
    [...readJson<object[]>(row.errors, []), { attempt: row.attempts, at: now, ...error }].slice(-MAX_ERRORS),
  );
}

/** Writes how attempts ended, in one transaction. */
export function* finishAttempts(db: Scope, outcomes: readonly Outcome[]): Operation<FinishReport> {
  yield BEGIN;
  const simple: Completed[] = [];
  const others: Outcome[] = [];
  for (const outcome of outcomes) {
    const isSimple = outcome.kind === 'completed' && !(outcome.flags & Flag.Hidden) && outcome.progress === undefined;
    if (isSimple) simple.push(outcome);
    else others.push(outcome);
  }
  const { tied, left } = yield* completeAsClaimed(db, simple);
  const rest = others.concat(left);
  const report: FinishReport = { busy: [], applied: outcomes.length - rest.length };

  const { rows, busy } = yield* lockJobs(db, [...new Set(rest.map((outcome) => outcome.id))]);
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const settler = new Settler(db, rest.every(({ kind }) => kind === 'completed') ? 0 : yield* db.now());
  for (const outcome of rest) {
    const row = rowsById.get(outcome.id);
    if (busy.has(outcome.id)) report.busy.push(outcome);
    if (row?.claim !== outcome.claim) continue;
    rowsById.delete(row.id);
    if (settler.settle(row, outcome)) report.applied++;
  }
  yield* endJobs(db, yield* settler.write(), tied);
  return report;
}

/** Decides what each outcome does to its locked row, then writes all of it in bulk. */
class Settler {
  private readonly endings: Ending[] = [];
  private readonly requeued: LockedRow[] = [];
  private readonly requeues: Row[] = [];
  private readonly lastErrors: Row[] = [];
  private readonly givenBack: Row[] = [];
  private readonly progress: Row[] = [];
  private readonly newRules: Row[] = [];
  private readonly unstarted: LockedRow[] = [];
  private readonly neverStarted: number[] = [];
  private readonly failures: Rule[] = [];

  constructor(
    private readonly db: Scope,
    private readonly now: number,
  ) {}

  /** False if a cancel or delete overruled the outcome. */
  settle(row: LockedRow, outcome: Outcome): boolean {
    if (outcome.progress !== undefined) this.progress.push({ id: row.id, progress: outcome.progress });
    if (row.flags & STOP_FLAGS || outcome.kind === 'stopped') {
      if (outcome.kind === 'released') this.givenBack.push({ id: row.id, attempts: row.attempts - 1 });
      const status = row.flags & Flag.DeleteRequested ? 'deleted' : 'cancelled';
      this.endings.push({ row, status, event: outcome });
      return false;
    }
    if (outcome.kind === 'completed') {
      if (!(row.flags & Flag.Hidden)) this.db.metrics.of(row.handler).add('completed', outcome);
      this.endings.push({ row, status: 'completed', result: outcome.result, event: outcome });
    } else if (outcome.kind === 'released') this.release(row, outcome);
    else this.fail(row, outcome);
    return true;
  }

  /** Gives the jobs that are to end. */
  *write(): Operation<Ending[]> {
    const { db } = this;
    for (const rows of [this.progress, this.lastErrors, this.givenBack, this.newRules, this.requeues])
      yield* db.updateRows('jobs', rows);
    yield* db.updateByIds('jobs', this.neverStarted, { started_at: 0 });
    yield* refundStarts(db, this.unstarted);
    yield* freeUsage(db, this.requeued);
    yield* keepTurns(
      db,
      this.requeued.filter((row) => row.run_at <= this.now),
      this.now,
    );
    yield* chargeFailures(db, this.failures);
    return this.endings;
  }

  private fail(row: LockedRow, outcome: Failed): void {
    const { db } = this;
    const lost = outcome.kind === 'lost';
    row.flags = (row.flags & ~(WAIT_FLAGS | Flag.Lost | Flag.Hidden)) | Flag.Retrying | (lost ? Flag.Lost : 0);
    row.errors = withError(row, outcome.error, this.now);
    this.failures.push(...(outcome.against ?? []));
    const attempts = db.metrics.of(row.handler);
    attempts.add('failed', outcome);
    db.note(lost ? 'recovered' : 'attemptFailed', row, outcome);

    if (outcome.retryInMs !== null && row.attempts < (row.max_attempts ?? db.settings.maxAttempts)) {
      return this.requeue(row, this.now + outcome.retryInMs);
    }
    attempts.buried++;
    this.lastErrors.push({ id: row.id, flags: row.flags, errors: row.errors });
    this.endings.push({ row, status: 'buried', hasFailedHook: outcome.hasFailedHook, event: outcome });
  }

  private release(row: LockedRow, { snoozeMs, rule, unstarted }: Released): void {
    row.attempts--;
    if (unstarted) this.unstarted.push({ ...row });
    if (snoozeMs !== undefined) row.flags = (row.flags & ~WAIT_FLAGS) | Flag.Snoozed;
    if (rule) {
      const options = readOptions(row);
      const limits = row.limits ? readLimits(row.limits) : { rules: [], costUnits: options.costUnits };
      row.limits = JSON.stringify({ ...limits, rules: [...limits.rules, rule] });
      row.flags |= Flag.Limited;
      row.lane = place(row).lane;
      this.newRules.push({
        id: row.id,
        limits: row.limits,
        options: JSON.stringify({ ...options, rules: [...(options.rules ?? []), rule] }),
      });
    }
    this.requeue(row, snoozeMs === undefined ? Math.min(row.run_at, this.now) : this.now + snoozeMs);
  }

  private requeue(row: LockedRow, run_at: number): void {
    const { id, flags, attempts, errors } = row;
    const placed = placeAgain(row);
    const at = position({ ...placed, run_at, blockers: 0 }, this.now);
    this.db.wake.addJob(at.line, id);
    this.requeued.push({ ...row, ...placed, run_at });
    this.requeues.push({ id, flags, attempts, errors, run_at, worker: 0, claim: 0, ...placed, ...at });
    if (attempts === 0) this.neverStarted.push(id);
  }
}
