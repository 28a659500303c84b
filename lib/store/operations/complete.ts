import { idsOf } from '../../job/collections.js';
import { type Operation, select } from '../operation.js';
import { Flag, STOP_FLAGS } from '../rows.js';
import { findRuns } from '../runs.js';
import type { Scope } from '../scope.js';
import { type Sql, sql } from '../sql.js';
import { byId } from './claim.js';
import { archive } from './end.js';
import { lockHeldKeys } from './lock-jobs.js';
import type { Completed } from './outcome.js';
import { shelve } from './shelve.js';

/** The ids of the jobs that were moved to the history, or that all were. */
type Moved = number[] | 'all';

/** Besides its end, a job that has one of these has something to free or to tell. */
const TIE_FLAGS = Flag.Unique | Flag.Limited | Flag.InBatch | Flag.HasChildren;

export interface Completions {
  /** In the history now, with ties still to undo. */
  tied: Completed[];
  /** No longer owned, locked, or changed since their claim. */
  left: Completed[];
}

/** Moves completed jobs to the history on what their claim said of them, without reading their rows again. */
export function* completeAsClaimed(db: Scope, outcomes: Completed[]): Operation<Completions> {
  const busy = yield* lockHeldKeys(db, outcomes);
  const [childless, parents, done, left]: [Completed[], Completed[], Completed[], Completed[]] = [[], [], [], []];
  for (const outcome of outcomes.sort(byId))
    (busy.has(outcome.id) ? left : outcome.flags & Flag.HasChildren ? parents : childless).push(outcome);
  const sortOut = (tried: readonly Completed[], moved: Moved) => {
    const movedIds = moved === 'all' ? null : new Set(moved);
    for (const outcome of tried) (!movedIds || movedIds.delete(outcome.id) ? done : left).push(outcome);
  };
  // These are the flags that a job can gain while it runs.
  for (const [sorted, gained] of [
    [childless, STOP_FLAGS | Flag.HasChildren],
    [parents, STOP_FLAGS],
  ] as const) {
    const unflagged = sql`flags & ${gained} = 0`;
    const { runs, singles } = findRuns(sorted, continuesRun);
    for (const run of runs) sortOut(run, yield* moveRun(db, run, unflagged));
    if (singles.length > 0) sortOut(singles, yield* moveEach(db, singles, unflagged));
  }

  yield* shelve(db, done, 'completed');
  for (const outcome of done) {
    db.metrics.of(outcome.handler).add('completed', outcome);
    db.note('completed', outcome, outcome);
  }
  db.wake.ended ||= done.length > 0;
  return { tied: done.filter((outcome) => outcome.flags & TIE_FLAGS), left };
}

function continuesRun(first: Completed, next: Completed, offset: number): boolean {
  return next.id === first.id + offset && next.claim === first.claim && first.result === null && next.result === null;
}

function* moveRun(db: Scope, run: readonly Completed[], unflagged: Sql): Operation<Moved> {
  const { dialect } = db;
  const [from, to] = [run[0]!.id, run.at(-1)!.id];
  const owned = sql`claim = ${run[0]!.claim} AND ${unflagged}`;
  if (dialect.completeRun) return yield* dialect.completeRun({ from, to }, owned);
  const [locked] = yield* select<{ total: number }>(sql`
    SELECT COUNT(*) AS total FROM (
      SELECT id FROM ${dialect.via('jobs')} WHERE id BETWEEN ${from} AND ${to} AND ${owned} ${dialect.skipLocked}
    ) locked`);
  if (locked!.total < run.length) return [];
  yield* archive(db, run, 'completed');
  return 'all';
}

function* moveEach(db: Scope, outcomes: readonly Completed[], unflagged: Sql): Operation<Moved> {
  if (db.dialect.completeEach) return yield* db.dialect.completeEach(outcomes, unflagged);
  const columns = sql`id, CASE WHEN ${unflagged} THEN claim END AS claim`;
  const rows = yield* db.selectByIds<{ id: number; claim: number | null }>('jobs', idsOf(outcomes), {
    columns,
    lock: 'skip',
  });
  const claims = new Map<number, number | null>();
  for (const row of rows) claims.set(row.id, row.claim);
  // An outcome may be here twice, after a write that failed in part.
  const owned = outcomes.filter(({ id, claim }) => claims.get(id) === claim && claims.delete(id));
  yield* archive(db, owned, 'completed');
  return owned.length === outcomes.length ? 'all' : idsOf(owned);
}
