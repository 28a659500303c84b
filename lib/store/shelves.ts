import type { FinishedStatus } from '../job/job.js';
import { routeOf } from './lanes.js';
import { statusCode } from './rows.js';
import { type Sql, sql } from './sql.js';

// The history has two indexes beside its key. A job's `shelf` stands for its queue, handler and status, for listing.
// Its `age` stands for its status and the time that it ended, for pruning.
//
// Those entries would be the larger part of the cost of completing a job. So where jobs with consecutive ids and one
// shelf complete together, they are a run: only the last has the entries, and its `run_from` is the first one's id.

/** Times stay below this until the year 10889. */
const AGE_SPAN = 2 ** 48;

export function shelfOf(queue: string, handler: string, status: FinishedStatus): number {
  return routeOf(queue, handler) * 4 + statusCode(status);
}

/** The lowest `age` of a status. Adding a time gives the `age` of a job that ended then. */
export function firstAge(status: FinishedStatus): number {
  return statusCode(status) * AGE_SPAN;
}

/** The history's own columns. */
export const ENDING_COLUMNS = sql`status, finished_at, shelf, age, run_from`;

/** Their values for a live row that ends now. With `run`, they are a run's wherever `holds` is true. */
export function endingValues(status: FinishedStatus, now: Sql, run?: { from: number; to: number; holds: Sql }): Sql {
  const code = statusCode(status);
  const [shelf, age] = [sql`(lane >> 5) * 4 + ${code}`, sql`${firstAge(status)} + ${now}`];
  if (!run) return sql`${code}, ${now}, ${shelf}, ${age}, NULL`;
  const ifIndexed = (value: Sql) => sql`CASE WHEN id = ${run.to} OR NOT (${run.holds}) THEN ${value} END`;
  return sql`${code}, ${now}, ${ifIndexed(shelf)}, ${ifIndexed(age)}, CASE WHEN id = ${run.to} AND ${run.holds} THEN ${run.from} END`;
}
