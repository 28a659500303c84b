import { entry, groupBy, idsOf } from '../../job/collections.js';
import { isHookName } from '../../job/job-options.js';
import type { HandlerMetrics, JobCounts, MinuteMetrics, QueueInfo, Stats } from '../../job/reports.js';
import { type Operation, select, selectIds } from '../operation.js';
import { UNLISTED_FLAGS } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { type Sql, sql } from '../sql.js';
import { Counts, Metrics } from '../tally.js';
import { readWorkers } from './workers.js';

/** The `period` of count rows. Metrics rows have the number of their minute. */
const ALL_TIME = 0;
const MINUTE_MS = 60_000;
export const METRICS_MINUTES = 24 * 60;

function thisMinute(db: Scope): Sql {
  const { now } = db.dialect;
  return sql`(${now} - ${now} % ${MINUTE_MS}) / ${MINUTE_MS}`;
}

/** Appends what the operation has counted. It must be in the operation's transaction. */
export function* writeTallies(db: Scope): Operation {
  const [counts, metrics] = [db.counts.entries(), db.metrics.entries()];
  const rows = [
    counts.length > 0 && sql`(${ALL_TIME}, ${JSON.stringify(counts)})`,
    metrics.length > 0 && sql`(${thisMinute(db)}, ${JSON.stringify(metrics)})`,
  ];
  const [first, second] = rows.filter((row) => row !== false);
  if (first)
    yield {
      sql: sql`INSERT INTO ${db.tables.tallies} (period, sums) VALUES ${second ? sql`${first}, ${second}` : first}`,
      keepsPlan: true,
    };
}

/** Merges the rows of each period into one, and drops old metrics. Gives whether there may be more to do. */
export function* foldTallies(db: Scope): Operation<boolean> {
  const from = db.dialect.via('tallies', 'period');
  const oldest = Math.floor((yield* db.now()) / MINUTE_MS) - METRICS_MINUTES;
  const ids = yield* selectIds(sql`
    SELECT id FROM ${db.tables.tallies} WHERE period IN (
      SELECT period FROM ${from} GROUP BY period HAVING COUNT(*) > 1 OR period BETWEEN 1 AND ${oldest}
    ) LIMIT ${MAX_ROWS}`);
  const rows = yield* db.selectByIds<{ id: number; period: number; sums: string }>('tallies', ids, {
    columns: sql`id, period, sums`,
    lock: 'skip',
  });
  yield* db.deleteByIds('tallies', idsOf(rows));
  const folded = [...groupBy(rows, (row) => row.period)].flatMap(([period, group]) => {
    if (period !== ALL_TIME && period <= oldest) return [];
    const sums = period === ALL_TIME ? new Counts() : new Metrics();
    for (const row of group) sums.merge(row.sums);
    return { period, sums: JSON.stringify(sums.entries()) };
  });
  yield* db.insertSerial('tallies', folded);
  return rows.length === MAX_ROWS;
}

export function* readCounts(db: Scope): Operation<Counts> {
  const rows = yield* select<{ sums: string }>(
    sql`SELECT sums FROM ${db.dialect.via('tallies', 'period')} WHERE period = ${ALL_TIME}`,
  );
  return rows.reduce((counts, row) => counts.merge(row.sums), new Counts());
}

type RouteCounts = JobCounts & { queue: string; handler: string };

function noCounts(): JobCounts {
  return { pending: 0, processing: 0, completed: 0, buried: 0, cancelled: 0 };
}

function addCounts(sum: JobCounts, more: JobCounts): void {
  for (const status of Object.keys(noCounts()) as (keyof JobCounts)[]) sum[status] += more[status];
}

/** One statement counts the live jobs and reads the tallies, so a job that is ending is counted once. */
function* countRoutes(db: Scope): Operation<RouteCounts[]> {
  // `id > 0` reads through the key, which is small even where a drained backlog has left the table large.
  const rows = yield* select<{
    queue: string;
    handler: string;
    total: number;
    processing: number;
    sums: string | null;
  }>(sql`
    SELECT queue, handler, total, processing, NULL AS sums FROM (
      SELECT MIN(id) AS sample, COUNT(*) AS total, COUNT(NULLIF(claim, 0)) AS processing FROM ${db.tables.jobs}
      WHERE id > 0 AND flags & ${UNLISTED_FLAGS} = 0 GROUP BY lane
    ) lanes CROSS JOIN ${db.dialect.via('jobs')} WHERE id = sample
    UNION ALL SELECT NULL, NULL, 0, 0, sums FROM ${db.dialect.via('tallies', 'period')} WHERE period = ${ALL_TIME}`);
  const finished = new Counts();
  const routes: RouteCounts[] = [];
  for (const { queue, handler, total, processing, sums } of rows) {
    if (sums === null) routes.push({ ...noCounts(), queue, handler, pending: total - processing, processing });
    else finished.merge(sums);
  }
  for (const [queue, handler, [completed = 0, buried = 0, cancelled = 0]] of finished.entries()) {
    routes.push({ ...noCounts(), queue, handler, completed, buried, cancelled });
  }
  return routes;
}

function* sumRoutes(db: Scope, routes: readonly RouteCounts[]): Operation<Stats> {
  const stats = noCounts();
  for (const route of routes) addCounts(stats, route);
  const waiting = new Set(routes.filter((route) => route.pending > 0).map((route) => route.handler));
  const workers = waiting.size > 0 ? yield* readWorkers(db, 'live') : [];
  for (const worker of workers) for (const handler of worker.profile.handlers) waiting.delete(handler);
  return { ...stats, unhandled: [...waiting].sort() };
}

export function* readStats(db: Scope, queue?: string): Operation<Stats> {
  return yield* sumRoutes(
    db,
    (yield* countRoutes(db)).filter((route) => (queue ?? route.queue) === route.queue),
  );
}

/** The totals, and each queue that has jobs or is paused. */
export function* readOverview(db: Scope): Operation<{ stats: Stats; queues: QueueInfo[] }> {
  const routes = yield* countRoutes(db);
  const queues = new Map<string, QueueInfo>();
  const infoOf = (name: string) => entry(queues, name, () => ({ name, paused: false, ...noCounts() }));
  for (const route of routes) addCounts(infoOf(route.queue), route);
  for (const { queue } of yield* select<{ queue: string }>(sql`SELECT queue FROM ${db.tables.pauses}`))
    infoOf(queue).paused = true;
  return {
    stats: yield* sumRoutes(db, routes),
    queues: [...queues.values()].sort((a, b) => a.name.localeCompare(b.name)),
  };
}

/** The current minute and `minutes` whole ones before it, so that the period asked for is always covered. */
function* readMinutes(
  db: Scope,
  minutes: number,
): Operation<{ first: number; rows: { period: number; sums: string }[] }> {
  const first = Math.floor((yield* db.now()) / MINUTE_MS) - minutes;
  return {
    first,
    rows: yield* select(sql`SELECT period, sums FROM ${db.dialect.via('tallies', 'period')} WHERE period >= ${first}`),
  };
}

export function* readMetrics(db: Scope, minutes: number): Operation<HandlerMetrics[]> {
  const metrics = (yield* readMinutes(db, minutes)).rows.reduce((sum, row) => sum.merge(row.sums), new Metrics());
  const handlers = metrics.entries().filter(([handler]) => !isHookName(handler));
  return handlers
    .map(([handler, attempts]) => ({ handler, ...attempts.summary() }))
    .sort((a, b) => a.handler.localeCompare(b.handler));
}

export function* readTimeline(db: Scope, minutes: number): Operation<MinuteMetrics[]> {
  const { first, rows } = yield* readMinutes(db, minutes);
  const metrics = rows.reduce((sum, row) => sum.merge(row.sums, String(row.period)), new Metrics());
  return Array.from({ length: minutes + 1 }, (_, i) => ({
    at: new Date((first + i) * MINUTE_MS),
    ...metrics.of(String(first + i)).summary(),
  }));
}
