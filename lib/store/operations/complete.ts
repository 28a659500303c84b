import { idsOf } from '../../job/collections.js';
import { execute, type Operation, select } from '../operation.js';
import { KEPT_COLUMNS, TIE_FLAGS } from '../rows.js';
import type { Scope } from '../scope.js';
import { ENDING_COLUMNS, endingValues, MAX_RUN, MIN_RUN } from '../shelves.js';
import { sql } from '../sql.js';
import { byId } from './claim.js';
import { archive } from './end.js';
import type { Completed } from './finish.js';

/** The ids of the jobs that were moved to the history, or that all were. */
type Moved = number[] | 'all';

/**
 * Completes jobs that nothing else hangs on, which is most jobs. Gives those that it left: the ones that are no longer
 * owned, that are locked, or that have gained a tie since their claim.
 */
export function* completeUntied(db: Scope, outcomes: Completed[]): Operation<Completed[]> {
  const left: Completed[] = [];
  const { runs, singles } = findRuns(outcomes.sort(byId));
  for (const run of runs) {
    const span = { from: run[0]!.id, to: run.at(-1)!.id, claim: run[0]!.claim };
    count(db, run, { moved: yield* db.dialect.completeRun?.(span) ?? moveRun(db, span), left });
  }
  if (singles.length > 0)
    count(db, singles, { moved: yield* db.dialect.completeEach?.(singles) ?? moveEach(db, singles), left });
  return left;
}

function findRuns(sorted: readonly Completed[]): { runs: Completed[][]; singles: Completed[] } {
  const runs: Completed[][] = [];
  const singles: Completed[] = [];
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    const first = sorted[start]!;
    const continues = (next: Completed) =>
      next.id === first.id + end - start &&
      next.claim === first.claim &&
      next.handler === first.handler &&
      next.result === null;
    if (first.result === null) while (end < sorted.length && end - start < MAX_RUN && continues(sorted[end]!)) end++;
    if (end - start >= MIN_RUN) runs.push(sorted.slice(start, end));
    else for (let i = start; i < end; i++) singles.push(sorted[i]!);
  }
  return { runs, singles };
}

function count(db: Scope, outcomes: readonly Completed[], { moved, left }: { moved: Moved; left: Completed[] }): void {
  const movedIds = moved === 'all' ? null : new Set(moved);
  for (const outcome of outcomes) {
    if (movedIds && !movedIds.delete(outcome.id)) {
      left.push(outcome);
      continue;
    }
    db.counts.add(outcome, 'completed', 1);
    db.metrics.of(outcome.handler).add('completed', outcome);
    db.note('completed', outcome, outcome);
  }
  db.wake.ended = true;
}

function* moveRun(db: Scope, { from, to, claim }: { from: number; to: number; claim: number }): Operation<Moved> {
  const { dialect } = db;
  const inRun = sql`${dialect.via('jobs')} WHERE id BETWEEN ${from} AND ${to}`;
  const [owned] = yield* select<{ total: number }>(sql`
    SELECT COUNT(*) AS total FROM (SELECT id FROM ${inRun} AND claim = ${claim} AND flags & ${TIE_FLAGS} = 0 ${dialect.skipLocked}) owned`);
  if (owned!.total <= to - from) return [];
  yield* execute(sql`
    INSERT INTO ${db.tables.history} (${KEPT_COLUMNS}, ${ENDING_COLUMNS})
    SELECT ${KEPT_COLUMNS}, ${endingValues('completed', dialect.now, { from, to, holds: sql`TRUE` })} FROM ${inRun}`);
  // InnoDB locks the row after a range too. Ending one short makes that a row of ours.
  yield* execute(dialect.deleteFrom('jobs', sql`id BETWEEN ${from} AND ${to - 1}`));
  yield* db.deleteByIds('jobs', [to]);
  return 'all';
}

function* moveEach(db: Scope, outcomes: readonly Completed[]): Operation<Moved> {
  const columns = sql`id, CASE WHEN flags & ${TIE_FLAGS} = 0 THEN claim END AS claim`;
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
