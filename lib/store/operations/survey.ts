import { DELAYED_LINE, keyOf } from '../lanes.js';
import { BEGIN, type Operation, select } from '../operation.js';
import { Flag } from '../rows.js';
import type { Scope } from '../scope.js';
import { allOf, list, sql } from '../sql.js';
import { tickable } from './schedules.js';

/** The oldest unclaimed job of a lane, or of its first gate. */
export interface LaneHead {
  lane: number;
  id: number;
  queue: string;
  handler: string;
}

/** All that a worker needs to know to choose its next step. */
export interface Survey {
  heads: LaneHead[];
  isPaused: (queue: string) => boolean;
  lastId: number;
  /** Until the next delayed job is due, and the next schedule. Zero or less if one is. */
  delayedInMs: number | null;
  tickInMs: number | null;
  hasUncheckedEdges: boolean;
}

const Fact = { Line: 0, Paused: 1, Now: 2, LastId: 3, NextTick: 4, Unchecked: 5, NextDue: 6 };
const PROMOTE_PAGE = 5_000;

/** One statement while no job is due. */
export function* surveyLanes(
  db: Scope,
  { mayServe, schedules }: { mayServe: (lane: number) => boolean; schedules: readonly string[] },
): Operation<Survey> {
  const { dialect, tables } = db;
  const facts = yield* select<{ fact: number; amount: number | null }>(sql`
    SELECT ${Fact.Line} AS fact, line AS amount FROM (${dialect.distinctLanes()}) found_lines
    UNION ALL SELECT ${Fact.Paused}, id FROM ${tables.pauses}
    UNION ALL SELECT ${Fact.Now}, ${dialect.now}
    UNION ALL SELECT ${Fact.LastId}, MAX(id) FROM ${tables.jobs}
    UNION ALL SELECT ${Fact.NextTick}, (SELECT next_at FROM ${dialect.via('schedules', 'next')} WHERE ${tickable(schedules)} ORDER BY next_at LIMIT 1)
    UNION ALL SELECT ${Fact.NextDue}, (SELECT place FROM ${dialect.via('jobs', 'line')} WHERE ${dialect.seek(sql`line`, DELAYED_LINE)} ORDER BY line, place LIMIT 1)
    UNION ALL SELECT ${Fact.Unchecked}, (SELECT unchecked FROM ${dialect.via('edges', 'unchecked')} WHERE unchecked IS NOT NULL ORDER BY unchecked LIMIT 1)`);
  const all = (fact: number) => facts.flatMap((row) => (row.fact === fact ? (row.amount ?? []) : []));
  const [now] = all(Fact.Now) as [number];
  const [nextTick] = all(Fact.NextTick);
  const paused = new Set(all(Fact.Paused));

  const [nextDue] = all(Fact.NextDue);
  let lanes = all(Fact.Line);
  if (lanes.length > 0 && dialect.lanesAfter) lanes = lanes.concat(yield* dialect.lanesAfter(lanes[0]!));
  const heads = yield* dialect.seekEach<LaneHead>(
    lanes.filter(mayServe).map((line) => [line]),
    (line) => sql`
      SELECT line AS lane, id, queue, handler FROM ${dialect.via('jobs', 'line')}
      WHERE ${dialect.seek(sql`line`, line)} AND claim = 0 ORDER BY line, place, id LIMIT 1`,
  );
  return {
    heads,
    isPaused: (queue) => paused.has(keyOf(queue)),
    lastId: all(Fact.LastId)[0] ?? 0,
    delayedInMs: nextDue === undefined ? null : nextDue - now,
    tickInMs: nextTick === undefined ? null : nextTick - now,
    hasUncheckedEdges: all(Fact.Unchecked).length > 0,
  };
}

/** Which delayed jobs to make due before their time. Snoozed ones never are. */
export interface Hurry {
  queues: readonly string[] | null;
  handlers: readonly string[];
}

/** Moves a page of delayed jobs that are due into their lanes. Gives how many. */
export function* promoteJobs(db: Scope, hurry?: Hurry): Operation<number> {
  const now = yield* db.now();
  const early =
    hurry &&
    allOf(
      sql`flags & ${Flag.Snoozed} = 0 AND handler IN ${list(hurry.handlers)}`,
      !!hurry.queues && sql`queue IN ${list(hurry.queues)}`,
    );
  yield BEGIN;
  const rows = yield* select<{ id: number; lane: number }>(sql`
    SELECT id, lane FROM ${db.dialect.via('jobs', 'line')} WHERE ${db.dialect.seek(sql`line`, DELAYED_LINE)} AND ${early ?? sql`place <= ${now}`}
    ORDER BY line, place, id LIMIT ${PROMOTE_PAGE} ${db.dialect.skipLocked}`);
  yield* db.updateByIds(
    'jobs',
    rows.map((row) => row.id),
    { line: sql`lane`, place: sql`gate`, ...(hurry && { run_at: now }) },
  );
  for (const row of rows) db.wake.addJob(row.lane, row.id);
  return rows.length;
}
