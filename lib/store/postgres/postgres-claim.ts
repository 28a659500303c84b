import type { ClaimQuery } from '../dialect.js';
import { type Operation, select } from '../operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow, Flag } from '../rows.js';
import { assignments, type Sql, sql } from '../sql.js';

/** Below this, planning the packed form costs more than it saves. */
const MIN_PACKED = 50;

/** What jobs that were dispatched alike have in common. */
const SHARED = sql`lane, flags, attempts, max_attempts, started_at, batch_id, unique_key, options, limits, progress, errors`;

type Group = Omit<ClaimedRow, 'id' | 'payload' | 'created_at' | 'run_at'> & {
  ids: string;
  times: string;
  payloads: string;
  delay_ms: number;
};

/** Claims in one statement. A large claim comes back packed into a few rows, which halves the driver's work. */
export function* claim(jobs: Sql, { where, orderBy, limit, set }: ClaimQuery): Operation<ClaimedRow[]> {
  const update = sql`
    UPDATE ${jobs} SET ${assignments(set)}
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${jobs} WHERE ${where} ORDER BY ${orderBy} LIMIT ${limit} FOR UPDATE SKIP LOCKED))
    RETURNING ${CLAIMED_COLUMNS}`;
  if (limit < MIN_PACKED) return yield* select<ClaimedRow>(update);

  // Only a damaged payload has the separator in it, and it must not shift the other jobs' payloads.
  const groups = yield* select<Group>(sql`
    WITH claimed AS (${update})
    SELECT ${SHARED}, run_at - created_at AS delay_ms, array_agg(id) AS ids, array_agg(created_at) AS times,
      string_agg(COALESCE(replace(payload, chr(31), chr(1)), ''), chr(31)) AS payloads
    FROM claimed GROUP BY ${SHARED}, delay_ms, CASE WHEN flags & ${Flag.Heavy} <> 0 THEN id END`);
  const rows: ClaimedRow[] = [];
  for (const group of groups) {
    const [ids, times, payloads] = [numbersOf(group.ids), numbersOf(group.times), group.payloads.split('\x1f')];
    for (let i = 0; i < ids.length; i++) {
      rows.push({
        id: ids[i]!,
        payload: payloads[i] || null,
        created_at: times[i]!,
        run_at: times[i]! + group.delay_ms,
        lane: group.lane,
        flags: group.flags,
        attempts: group.attempts,
        max_attempts: group.max_attempts,
        started_at: group.started_at,
        batch_id: group.batch_id,
        unique_key: group.unique_key,
        options: group.options,
        limits: group.limits,
        progress: group.progress,
        errors: group.errors,
      });
    }
  }
  return rows;
}

function numbersOf(array: string): number[] {
  return JSON.parse(`[${array.slice(1, -1)}]`) as number[];
}
