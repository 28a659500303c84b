import { isSerial } from '../../job/limits.js';
import { keyOf, priorityOf, readLimits } from '../lanes.js';
import { type Operation, select } from '../operation.js';
import type { LiveRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';
import { deleteHeldBy, RESERVATION_MS, usageRow } from './usage.js';

// A job under a limit of 1 that is put back frees the limit at once, while a worker may already have read the next job
// as the head, or may not know of the first one's lane. So it leaves a short-lived usage row that keeps its turn.

type InLine = Pick<LiveRow, 'id' | 'lane' | 'gate' | 'limits'>;

function serialRuleOf({ limits }: InLine) {
  return limits === null ? undefined : readLimits(limits).rules.find(isSerial);
}

/** Order holds within one queue and priority. */
function turnKey({ gate, lane }: InLine, queue: string): number {
  return -((gate + keyOf(queue) + priorityOf(lane)) % 2 ** 52);
}

/** For jobs that are due again now. */
export function* keepTurns(db: Scope, jobs: readonly (InLine & { queue: string })[], now: number): Operation {
  const rows = jobs.flatMap((job) => {
    const rule = serialRuleOf(job);
    if (!rule) return [];
    return {
      ...usageRow(job.id, rule, { used_at: now, expires_at: now + RESERVATION_MS }),
      limit_key: turnKey(job, job.queue),
      units: 0,
    };
  });
  yield* db.insertRows('usage', rows);
}

/** Those of the jobs whose turn no older job has kept. Call it after reading the ledger. */
export function* takeTurns<T extends InLine>(db: Scope, jobs: readonly T[], queue: string): Operation<readonly T[]> {
  const keys = jobs.filter(serialRuleOf).map((job) => turnKey(job, queue));
  if (keys.length === 0) return jobs;
  const kept = yield* select<{ limit_key: number; holder: number }>(sql`
    SELECT limit_key, MIN(holder) AS holder FROM ${db.dialect.via('usage', 'key')}
    WHERE limit_key ${db.dialect.among(keys)} AND expires_at > ${db.dialect.now} GROUP BY limit_key`);
  const holders = new Map(kept.map((row) => [row.limit_key, row.holder]));
  const holderOf = (job: T) => holders.get(turnKey(job, queue)) ?? Infinity;
  yield* deleteHeldBy(
    db,
    jobs.filter((job) => holderOf(job) === job.id).map((job) => job.id),
  );
  return jobs.filter((job) => holderOf(job) >= job.id);
}
