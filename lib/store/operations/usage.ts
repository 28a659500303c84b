import { randomInt } from 'node:crypto';
import { chunks, entry, groupBy, idsOf } from '../../job/collections.js';
import type { Rule } from '../../job/limits.js';
import type { LimitInUse } from '../../job/reports.js';
import { counterOf, Ledger, reservationOf } from '../ledger.js';
import { readLimits } from '../lanes.js';
import { execute, type Operation, select } from '../operation.js';
import { Flag, type LiveRow, readJson } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { list, type Row, sql } from '../sql.js';

// A usage row says that a holder has units of a counter. A running job holds its concurrency and budgets under its id.
// Starts and failures are held under a negative number (for starts, the claim's) until they expire.
// There is no row for a key as such, so an idle key leaves nothing behind.

/** A reservation outlives the gap between two looks of a waiting worker, and not much more. */
export const RESERVATION_MS = 3_000;

export function usageRow(holder: number, rule: Rule, at: { used_at: number; expires_at: number | null }): Row {
  const { kind, key, max, units = 1, windowMs = null } = rule;
  return {
    holder,
    limit_key: counterOf(rule),
    units,
    window_ms: windowMs,
    rule: JSON.stringify([kind, key, max]),
    ...at,
  };
}

/** Reads what is in use of the rules' counters. Exact only in a statement after the one that locked them. */
export function* readLedger(db: Scope, rules: Iterable<Rule>): Operation<Ledger> {
  const ledger = new Ledger(yield* db.now());
  const from = db.dialect.via('usage', 'key');
  const all = [...rules];
  for (const [windowMs, group] of groupBy(all, (rule) => rule.windowMs)) {
    const recent = windowMs === undefined ? sql`` : sql`AND used_at > ${ledger.now - windowMs}`;
    for (const counters of chunks([...new Set(group.map(counterOf))], MAX_ROWS)) {
      const rows = yield* select<{ limit_key: number; units: number; oldest: number; longest: number | null }>(sql`
        SELECT limit_key, SUM(units) AS units, MIN(used_at) AS oldest, MAX(window_ms) AS longest FROM ${from}
        WHERE limit_key ${db.dialect.among(counters)} ${recent} GROUP BY limit_key`);
      for (const row of rows) ledger.setUse(row.limit_key, windowMs, row);
    }
  }
  for (const counters of chunks(
    [...new Set(all.filter((rule) => rule.kind === 'budget').map(reservationOf))],
    MAX_ROWS,
  )) {
    const rows = yield* select<{ limit_key: number; holder: number }>(sql`
      SELECT limit_key, holder FROM ${from} WHERE limit_key IN ${list(counters)} AND expires_at > ${ledger.now}`);
    for (const row of rows) ledger.setReservation(row.limit_key, row.holder);
  }
  return ledger;
}

/** Keeps budgets for costly jobs that are waiting, so that cheaper jobs on other workers cannot starve them. */
export function* reserveBudgets(db: Scope, ledger: Ledger): Operation {
  const { now, newReservations } = ledger;
  yield* deleteHeldBy(
    db,
    newReservations.map(({ jobId }) => jobId),
  );
  const rows = newReservations.map(({ jobId, rule }) => ({
    ...usageRow(jobId, rule, { used_at: now, expires_at: now + RESERVATION_MS }),
    limit_key: reservationOf(rule),
    units: 0,
  }));
  yield* db.insertRows('usage', rows);
}

export function* deleteHeldBy(db: Scope, holders: readonly number[]): Operation {
  for (const some of chunks(holders, MAX_ROWS))
    yield* execute(db.dialect.deleteFrom('usage', sql`holder ${db.dialect.among(some)}`));
}

/** Frees the concurrency and budgets of jobs that stop running. */
export function* freeUsage(db: Scope, rows: readonly { id: number; flags: number }[]): Operation {
  const limited = rows.filter((row) => row.flags & Flag.Limited);
  yield* deleteHeldBy(db, idsOf(limited));
  db.wake.limits ||= limited.length > 0;
}

/** Takes back the starts of jobs that were claimed and never began. */
export function* refundStarts(db: Scope, rows: readonly LiveRow[]): Operation {
  for (const [claim, jobs] of groupBy(rows, (row) => row.claim)) {
    const refunds = new Map<number, number>();
    for (const { limits } of jobs) {
      const rates = limits ? readLimits(limits).rules.filter((rule) => rule.kind === 'rate') : [];
      for (const counter of new Set(rates.map(counterOf))) refunds.set(counter, (refunds.get(counter) ?? 0) + 1);
    }
    for (const [units, counters] of groupBy(refunds.keys(), (counter) => refunds.get(counter)!)) {
      yield* execute(
        sql`UPDATE ${db.dialect.via('usage')} SET units = units - ${units} WHERE holder = ${-claim} AND limit_key IN ${list(counters)}`,
      );
    }
  }
}

/** One row for each counter, with the units of all these rules and the longest of their windows. */
export function sumByCounter(rules: Iterable<Rule>): Rule[] {
  const sums = new Map<number, Required<Rule>>();
  for (const rule of rules) {
    const sum = entry(sums, counterOf(rule), () => ({ ...rule, units: 0, windowMs: 0 }));
    sum.units++;
    sum.windowMs = Math.max(sum.windowMs, rule.windowMs!);
  }
  return [...sums.values()];
}

export function* chargeFailures(db: Scope, rules: readonly Rule[]): Operation {
  if (rules.length === 0) return;
  const [now, holder] = [yield* db.now(), -randomInt(1, 2 ** 48)];
  yield* db.insertRows(
    'usage',
    sumByCounter(rules).map((rule) => usageRow(holder, rule, { used_at: now, expires_at: now + rule.windowMs! })),
  );
}

/** Deletes a page of expired rows. Gives whether there may be more. */
export function* expireUsage(db: Scope): Operation<boolean> {
  const expired = sql`expires_at < ${db.dialect.now}`;
  const rows = yield* select<{ holder: number }>(
    sql`SELECT holder FROM ${db.tables.usage} WHERE ${expired} LIMIT ${MAX_ROWS}`,
  );
  if (rows.length > 0)
    yield* execute(
      db.dialect.deleteFrom('usage', sql`holder IN ${list(new Set(rows.map((row) => row.holder)))} AND ${expired}`),
    );
  return rows.length === MAX_ROWS;
}

/** The most used counters. */
export function* listUsage(db: Scope, limit: number): Operation<LimitInUse[]> {
  const rows = yield* select<{ rule: string; used: number; window_ms: number | null }>(sql`
    SELECT MAX(rule) AS rule, used, top.window_ms FROM (
      SELECT limit_key, SUM(units) AS used, MAX(window_ms) AS window_ms, MAX(used_at) AS latest FROM ${db.tables.usage}
      WHERE units > 0 AND (window_ms IS NULL OR used_at + window_ms > ${db.dialect.now})
      GROUP BY limit_key ORDER BY used DESC, limit_key LIMIT ${limit}
    ) top CROSS JOIN ${db.tables.usage} u WHERE u.limit_key = top.limit_key AND u.used_at = latest
    GROUP BY top.limit_key, used, top.window_ms ORDER BY used DESC, top.limit_key`);
  return rows.map(({ rule, used, window_ms }) => {
    const [kind, key, max] = readJson<[Rule['kind'], string, number | null]>(rule, ['concurrency', '', null]);
    return { kind, key, used, max, windowMs: window_ms };
  });
}
