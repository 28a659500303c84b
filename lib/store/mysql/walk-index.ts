import type { GateHead } from '../dialect.js';
import { type Operation, select } from '../operation.js';
import { type Sql, sql } from '../sql.js';

/** One step reads this many index entries, and then jumps past the value that it ended in. */
const STEP_ROWS = 500;

type Walk = { from: Sql; after: number; limit: number } & ({ by: 'line' } | { by: 'place'; lane: number });

/**
 * The distinct lanes, or the heads of one lane's gates, in order. The server's loose index scan does this best, but it
 * is only chosen on fresh statistics, and the alternative reads the whole backlog. So where it would not be chosen, this
 * walks in bounded steps.
 */
export function* walkIndex(walk: Walk): Operation<GateHead[]> {
  const { from, by, limit } = walk;
  const [group, wanted] = by === 'line' ? [sql`line`, sql`line`] : [sql`line, place`, sql`line, place, MIN(id) AS id`];
  const beyond = (value: number) =>
    walk.by === 'line' ? sql`line > ${value}` : sql`line = ${walk.lane} AND place > ${value}`;
  const found: GateHead[] = [];
  for (let { after } = walk, steps = 0; found.length < limit; steps++) {
    const rest = sql`GROUP BY ${group} ORDER BY ${group} LIMIT ${limit - found.length}`;
    if (steps === 2) {
      const loose = sql`SELECT ${wanted} FROM ${from} WHERE ${beyond(after)} ${rest}`;
      const plan = JSON.stringify(yield* select(sql`EXPLAIN ${loose}`));
      if (/for group-by|skip scan for grouping/.test(plan)) return found.concat(yield* select<GateHead>(loose));
    }
    const rows = yield* select<GateHead & { entries: number }>(sql`
      SELECT ${wanted}, COUNT(*) AS entries FROM (
        SELECT line, place, id FROM ${from} WHERE ${beyond(after)} ORDER BY line, place, id LIMIT ${STEP_ROWS}
      ) step ${rest}`);
    found.push(...rows);
    if (rows.reduce((entries, row) => entries + row.entries, 0) < STEP_ROWS) break;
    after = rows.at(-1)![by];
  }
  return found;
}
