import type { ClaimQuery } from '../dialect.js';
import { type Operation, select } from '../operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow, Flag } from '../rows.js';
import { assignments, list, type Sql, sql, variable } from '../sql.js';
import { numbersOf } from './pg.js';

/** Below this, the packed form costs more than it saves. */
const MIN_PACKED = 50;

/** What jobs that were dispatched alike have in common. */
const SHARED = sql`lane, flags, attempts, max_attempts, started_at`;

/** What most jobs lack, as one text. */
const EXTRAS = sql`
  CASE WHEN run_at <> created_at OR batch_id IS NOT NULL OR COALESCE(unique_key, options, limits, progress, errors) IS NOT NULL
  THEN concat(run_at, chr(30), batch_id, chr(30), unique_key, chr(30), options, chr(30), limits, chr(30), progress, chr(30), errors)
  ELSE '' END`;
const EXTRA_FIELDS = 7;

interface Group extends Pick<ClaimedRow, 'lane' | 'flags' | 'attempts' | 'max_attempts' | 'started_at'> {
  ids: string;
  times: string;
  payloads: string;
  extras: string;
}

/** Claims in one statement. A large claim comes back packed into a few rows, which halves the driver's work. */
export function* claim(jobs: Sql, { where, orderBy, limit, set, keepsPlan }: ClaimQuery): Operation<ClaimedRow[]> {
  const update = sql`
    UPDATE ${jobs} SET ${assignments(set)} WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM ${jobs} WHERE ${where} ORDER BY ${orderBy} LIMIT ${variable(limit)} FOR UPDATE SKIP LOCKED
    ))`;
  if (limit < MIN_PACKED)
    return (yield { sql: sql`${update} RETURNING ${CLAIMED_COLUMNS}`, keepsPlan }).rows as ClaimedRow[];

  const packed = sql`
    WITH claimed AS (${update} RETURNING ${SHARED}, id, created_at, payload, ${EXTRAS} AS extra)
    SELECT ${SHARED}, array_agg(id) AS ids, array_agg(created_at) AS times,
      string_agg(COALESCE(payload, ''), chr(31)) AS payloads, string_agg(extra, chr(31)) AS extras
    FROM claimed GROUP BY ${SHARED}, CASE WHEN flags & ${Flag.Heavy} <> 0 THEN id END`;
  const rows: ClaimedRow[] = [];
  const damaged: number[] = [];
  for (const group of (yield { sql: packed, keepsPlan }).rows as Group[]) unpack(group, rows, damaged);
  if (damaged.length === 0) return rows;
  return rows.concat(
    yield* select<ClaimedRow>(sql`SELECT ${CLAIMED_COLUMNS} FROM ${jobs} WHERE id IN ${list(damaged)}`),
  );
}

/** Only damaged text has a separator in it. The jobs whose fields it would shift are left to be read again. */
function unpack(group: Group, rows: ClaimedRow[], damaged: number[]): void {
  const [ids, times] = [numbersOf(group.ids), numbersOf(group.times)];
  const [payloads, extras] = [group.payloads.split('\x1f'), group.extras.split('\x1f')];
  const isAligned = payloads.length === ids.length && extras.length === ids.length;
  for (let i = 0; i < ids.length; i++) {
    const extra = extras[i] ? extras[i]!.split('\x1e') : undefined;
    if (!isAligned || (extra && extra.length !== EXTRA_FIELDS)) {
      damaged.push(ids[i]!);
      continue;
    }
    rows.push({
      id: ids[i]!,
      payload: payloads[i] || null,
      created_at: times[i]!,
      lane: group.lane,
      flags: group.flags,
      attempts: group.attempts,
      max_attempts: group.max_attempts,
      started_at: group.started_at,
      run_at: extra ? Number(extra[0]) : times[i]!,
      batch_id: Number(extra?.[1]) || null,
      unique_key: extra?.[2] || null,
      options: extra?.[3] || null,
      limits: extra?.[4] || null,
      progress: extra?.[5] || null,
      errors: extra?.[6] || null,
    });
  }
}
