import type { ClaimQuery } from '../dialect.js';
import { type Operation, select } from '../operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow, Flag } from '../rows.js';
import { assignments, type Sql, sql } from '../sql.js';

/** Below this, planning the packed form costs more than it saves. */
const MIN_PACKED = 50;

const SHARED = sql`lane, flags, attempts, max_attempts, started_at, batch_id, progress, errors`;
const SEPARATOR = '\x1f';
/** Only a damaged row has the separator in it, and it must not shift the other jobs' fields. */
const field = (column: Sql) => sql`chr(31), replace(${column}, chr(31), chr(1))`;
const PACKED = sql`concat(id, chr(31), created_at, chr(31), run_at, chr(31), unique_key, ${field(sql`options`)}, ${field(sql`limits`)}, ${field(sql`payload`)})`;
const FIELDS = 7;

/** Claims in one statement. A large claim comes back packed into a few rows, which halves the driver's work. */
export function* claim(jobs: Sql, { where, orderBy, limit, set }: ClaimQuery): Operation<ClaimedRow[]> {
  const update = sql`
    UPDATE ${jobs} SET ${assignments(set)}
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${jobs} WHERE ${where} ORDER BY ${orderBy} LIMIT ${limit} FOR UPDATE SKIP LOCKED))
    RETURNING ${CLAIMED_COLUMNS}`;
  if (limit < MIN_PACKED) return yield* select<ClaimedRow>(update);

  const groups = yield* select<ClaimedRow & { packed: string }>(sql`
    WITH claimed AS (${update}) SELECT ${SHARED}, string_agg(${PACKED}, chr(31)) AS packed FROM claimed
    GROUP BY ${SHARED}, CASE WHEN flags & ${Flag.Heavy} <> 0 THEN id END`);
  const rows: ClaimedRow[] = [];
  for (const { packed, lane, flags, attempts, max_attempts, started_at, batch_id, progress, errors } of groups) {
    const fields = packed.split(SEPARATOR);
    for (let i = 0; i < fields.length; i += FIELDS) {
      rows.push({
        id: Number(fields[i]),
        created_at: Number(fields[i + 1]),
        run_at: Number(fields[i + 2]),
        unique_key: fields[i + 3] || null,
        options: fields[i + 4] || null,
        limits: fields[i + 5] || null,
        payload: fields[i + 6] || null,
        lane,
        flags,
        attempts,
        max_attempts,
        started_at,
        batch_id,
        progress,
        errors,
      });
    }
  }
  return rows;
}
