import type { Schedule, Timing } from '../../job/schedule.js';
import { keyOf } from '../lanes.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { readJson } from '../rows.js';
import type { Scope } from '../scope.js';
import { list, type Sql, sql } from '../sql.js';
import type { NewJob } from './insert.js';
import { decodeOrShow } from './read-jobs.js';
import { dispatchJobs } from './unique.js';
import { readWorkers } from './workers.js';

export interface StoredSchedule {
  name: string;
  handler: string;
  timing: Timing;
  payload: string | null;
  context: string | null;
  decorated: boolean;
}

/** What a due schedule does now. */
export interface Tick {
  jobs: NewJob[];
  nextAt: number | null;
  lastAt: number | null;
}

/** `dueAt` is its first tick that has not fired. `coveredSince` is when the oldest live worker that can fire it started. */
export type TickPlanner = (
  schedule: StoredSchedule,
  times: { dueAt: number; now: number; coveredSince: number },
) => Tick;

interface ScheduleRow extends Omit<StoredSchedule, 'timing' | 'decorated'> {
  id: number;
  timing: string;
  decorated: number;
  next_at: number | null;
  last_at: number | null;
}

const COLUMNS = sql`id, name, handler, timing, payload, context, decorated, next_at, last_at`;
const PAGE = 100;

function toStored(row: ScheduleRow): StoredSchedule {
  return { ...row, timing: readJson(row.timing, {} as Timing), decorated: row.decorated === 1 };
}

/** The schedules that a worker may fire: all that were made at run time, and the decorated ones that it declares. */
export function tickable(declared: readonly string[]): Sql {
  return sql`next_at IS NOT NULL AND (decorated = 0 OR id + 0 IN ${list(declared.map(keyOf))})`;
}

/** Makes or changes a schedule. Its next tick stays unless the times at which it fires have changed. */
export function* saveSchedule(
  db: Scope,
  schedule: StoredSchedule,
  firstTickAfter: (now: number) => number | null,
): Operation {
  const { name, handler, timing, payload, context, decorated } = schedule;
  const next_at = firstTickAfter(yield* db.now());
  const row = {
    id: keyOf(name),
    name,
    handler,
    timing: JSON.stringify(timing),
    payload,
    context,
    decorated: Number(decorated),
    next_at,
  };
  yield BEGIN;
  yield* db.ensureRows('schedules', [row]);
  const [old] = (yield* db.selectByIds<ScheduleRow>('schedules', [row.id], { columns: COLUMNS, lock: 'wait' })) as [
    ScheduleRow,
  ];
  const was = toStored(old).timing;
  const firesAlike = was.cron === timing.cron && was.everyMs === timing.everyMs && was.timezone === timing.timezone;
  yield* db.updateRows('schedules', [{ ...row, next_at: firesAlike ? (old.next_at ?? next_at) : next_at }]);
  db.wake.survey = true;
}

export function* deleteSchedule(db: Scope, name: string): Operation<boolean> {
  return (yield* execute(db.dialect.deleteFrom('schedules', sql`id = ${keyOf(name)}`))) > 0;
}

export function* listSchedules(db: Scope): Operation<Schedule[]> {
  const declared = new Set((yield* readWorkers(db, 'live')).flatMap((worker) => worker.profile.schedules));
  return (yield* select<ScheduleRow>(sql`SELECT ${COLUMNS} FROM ${db.tables.schedules} ORDER BY name`)).map((row) => {
    const { name, handler, timing, decorated } = toStored(row);
    return {
      name,
      handler,
      ...timing,
      payload: decodeOrShow(row.payload),
      decorated,
      dormant: decorated && !declared.has(name),
      nextRunAt: row.next_at === null ? null : new Date(row.next_at),
      lastRunAt: row.last_at === null ? null : new Date(row.last_at),
    };
  });
}

/** Fires a page of due schedules. A tick's jobs and the schedule's next time commit together, so it fires once. */
export function* tickSchedules(db: Scope, declared: readonly string[], plan: TickPlanner): Operation<number> {
  const now = yield* db.now();
  yield BEGIN;
  const rows = yield* select<ScheduleRow>(sql`
    SELECT ${COLUMNS} FROM ${db.dialect.via('schedules', 'next')} WHERE ${tickable(declared)} AND next_at <= ${now}
    ORDER BY next_at LIMIT ${PAGE} ${db.dialect.skipLocked}`);
  if (rows.length === 0) return 0;
  const workers = yield* readWorkers(db, 'live');
  const ticks = rows.map((row) => {
    const oldest = workers.find((worker) => !row.decorated || worker.profile.schedules.includes(row.name));
    return plan(toStored(row), { dueAt: row.next_at!, now, coveredSince: oldest?.started_at ?? now });
  });
  yield* dispatchJobs(
    db,
    ticks.flatMap((tick) => tick.jobs),
  );
  yield* db.updateRows(
    'schedules',
    rows.map(({ id, last_at }, i) => ({ id, next_at: ticks[i]!.nextAt, last_at: ticks[i]!.lastAt ?? last_at })),
  );
  return rows.length;
}
