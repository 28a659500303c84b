import { idsOf } from '../../job/collections.js';
import { execute, type Operation, select } from '../operation.js';
import { Flag, KEPT_COLUMNS, STOP_FLAGS } from '../rows.js';
import { findRuns } from '../runs.js';
import type { Scope } from '../scope.js';
import { ENDING_COLUMNS, endingValues } from '../shelves.js';
import { type Sql, sql } from '../sql.js';
import { byId } from './claim.js';
import { archive } from './end.js';
import type { Completed } from './outcome.js';
import { lockHeldKeys } from './lock-jobs.js';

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
  const result: Completions = { tied: [], left: [] };
  const busy = yield* lockHeldKeys(db, outcomes);
  const [childless, parents]: [Completed[], Completed[]] = [[], []];
  for (const outcome of outcomes.sort(byId)) {
    (busy.has(outcome.id) ? result.left : outcome.flags & Flag.HasChildren ? parents : childless).push(outcome);
  }
  // These are the flags that a job can gain while it runs.
  yield* move(db, childless, { unflagged: sql`flags & ${STOP_FLAGS | Flag.HasChildren} = 0`, result });
  yield* move(db, parents, { unflagged: sql`flags & ${STOP_FLAGS} = 0`, result });
  return result;
}

function* move(
  db: Scope,
  sorted: readonly Completed[],
  { unflagged, result }: { unflagged: Sql; result: Completions },
): Operation {
  const { dialect } = db;
  const { runs, singles } = findRuns(sorted, continuesRun);
  for (const run of runs) {
    const span = { from: run[0]!.id, to: run.at(-1)!.id };
    const owned = sql`claim = ${run[0]!.claim} AND ${unflagged}`;
    count(db, run, { moved: yield* dialect.completeRun?.(span, owned) ?? moveRun(db, run, owned), result });
  }
  if (singles.length === 0) return;
  count(db, singles, {
    moved: yield* dialect.completeEach?.(singles, unflagged) ?? moveEach(db, singles, unflagged),
    result,
  });
}

function continuesRun(first: Completed, next: Completed, offset: number): boolean {
  const isAlike = next.claim === first.claim && next.handler === first.handler;
  return isAlike && next.id === first.id + offset && first.result === null && next.result === null;
}

function count(
  db: Scope,
  outcomes: readonly Completed[],
  { moved, result }: { moved: Moved; result: Completions },
): void {
  const movedIds = moved === 'all' ? null : new Set(moved);
  for (const outcome of outcomes) {
    if (movedIds && !movedIds.delete(outcome.id)) {
      result.left.push(outcome);
      continue;
    }
    if (outcome.flags & TIE_FLAGS) result.tied.push(outcome);
    db.counts.add(outcome, 'completed', 1);
    db.metrics.of(outcome.handler).add('completed', outcome);
    db.note('completed', outcome, outcome);
  }
  db.wake.ended = true;
}

function* moveRun(db: Scope, run: readonly Completed[], owned: Sql): Operation<Moved> {
  const { dialect } = db;
  const [from, to] = [run[0]!.id, run.at(-1)!.id];
  const inRun = sql`${dialect.via('jobs')} WHERE id BETWEEN ${from} AND ${to}`;
  const [locked] = yield* select<{ total: number }>(sql`
    SELECT COUNT(*) AS total FROM (SELECT id FROM ${inRun} AND ${owned} ${dialect.skipLocked}) locked`);
  if (locked!.total <= to - from) return [];
  yield* execute(sql`
    INSERT INTO ${db.tables.history} (${KEPT_COLUMNS}, ${ENDING_COLUMNS})
    SELECT ${KEPT_COLUMNS}, ${endingValues('completed', dialect.now, { from, to, holds: sql`TRUE` })} FROM ${inRun}`);
  yield* db.deleteByIds('jobs', idsOf(run));
  return 'all';
}

function* moveEach(db: Scope, outcomes: readonly Completed[], unflagged: Sql): Operation<Moved> {
  const columns = sql`id, CASE WHEN ${unflagged} THEN claim END AS claim`;
  const rows = yield* db.selectByIds<{ id: number; claim: number | null }>('jobs', idsOf(outcomes), {
    columns,
    lock: 'skip',
  });
  const claims = new Map<number, number | null>();
  for (const row of rows) claims.set(row.id, row.claim);
  const owned = outcomes.filter(({ id, claim }) => claims.get(id) === claim);
  yield* archive(db, owned, 'completed');
  return owned.length === outcomes.length ? 'all' : idsOf(owned);
}
