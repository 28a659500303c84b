import { groupBy, idsOf } from '../../job/collections.js';
import { type Rule, rulesWithBudgets } from '../../job/limits.js';
import type { Priority } from '../../job/priority.js';
import { charged, counterOf, type Ledger } from '../ledger.js';
import { isSolo, isSuspect, priorityOf, readLimits } from '../lanes.js';
import { BEGIN, type Operation } from '../operation.js';
import { type ClaimedRow, Flag, type LiveRow } from '../rows.js';
import type { Scope } from '../scope.js';
import { list, type Row, sql } from '../sql.js';
import { type Claimant, claimValues, HOLD_MS, mayClaim } from './claim.js';
import { freeKeys, lockJobs } from './lock-jobs.js';
import { takeTurns } from './turns.js';
import { deleteHeldBy, readLedger, reserveBudgets, sumByCounter, usageRow } from './usage.js';

export interface GatedClaim extends Claimant {
  queue: string;
  /** Gated lanes of one queue: those of `priority`, and those above it, whose jobs go first under a shared limit. */
  lanes: readonly number[];
  priority: Priority;
  afterGate: number;
  /** How many gates of each lane to look at. */
  pageSize: number;
  limit: number;
  /** How many of the jobs can start at once. The rest are claimed ahead. */
  freeSlots: number;
  /** Lanes whose jobs are short enough to claim ahead. */
  quickLanes: ReadonlySet<number>;
  allowSuspect: boolean;
  /** The oldest job with no limits that competes with these. If it is older than all that could start, none is claimed. */
  rivalId: number;
}

export interface GatedResult {
  rows: ClaimedRow[];
  /** How many gates had jobs. */
  gates: number;
  /** Where the next page starts. `null` if this was the last. */
  lastGate: number | null;
  /** When a rate that held a job back has room again. */
  roomInMs: number | null;
  /** Some job was passed over only because another transaction held a lock. */
  contended: boolean;
  /** Some job was passed over only because it needs a free slot. */
  wantsSlot: boolean;
  /** The oldest job that could start, if the rival is older. */
  yieldedId: number | null;
}

type CandidateRow = Pick<LiveRow, 'id' | 'lane' | 'gate' | 'flags' | 'attempts' | 'max_attempts' | 'limits'>;
type Candidate = CandidateRow & { rules: readonly Rule[] };

/** The `afterGate` of the first page. */
export const FIRST_GATE = -1;

const CANDIDATE_COLUMNS = sql`id, lane, gate, flags, attempts, max_attempts, limits`;
/** Counters share the rows of the locks table, so that a key needs no row of its own. */
const LOCK_ROWS = 64;
/** A start is recorded this much late, to cover the time from the claim until the handler begins. */
const START_MARGIN_MS = 25;

/** Claims the oldest jobs that their limits admit, from one page of gates. */
export function* claimGated(db: Scope, request: GatedClaim): Operation<GatedResult> {
  const page = yield* readPage(db, request);
  const result: GatedResult = {
    rows: [],
    gates: page.heads.length,
    lastGate: page.lastGate,
    roomInMs: null,
    contended: false,
    wantsSlot: false,
    yieldedId: null,
  };
  if (page.heads.length === 0) return result;

  yield BEGIN;
  const held = yield* lockCounters(db, page.heads);
  const heads = page.heads.filter((head) => head.rules.every((rule) => held.has(lockOf(rule))));
  const ledger = yield* readLedger(db, new Set(heads.flatMap((head) => head.rules)));
  const first = heads.filter((head) => ledger.room(head.rules) > 0).sort(byTurn)[0];
  const isYounger = first && first.id > request.rivalId && priorityOf(first.lane) === request.priority;
  if (isYounger && request.afterGate === FIRST_GATE && page.lastGate === null)
    return { ...result, yieldedId: first.id };
  const candidates = [...heads, ...(yield* readFollowers(db, heads, { ledger, request }))].sort(byTurn);
  const admitted = admit(candidates, ledger, request);
  result.wantsSlot = admitted.length === 0 && request.freeSlots === 0 && first !== undefined;

  result.rows = yield* take(db, yield* takeTurns(db, admitted, request.queue), request);
  yield* charge(db, { admitted, rows: result.rows, ledger, request });
  yield* reserveBudgets(db, ledger);
  result.roomInMs = ledger.nextRoomAt && ledger.nextRoomAt - ledger.now;
  result.contended = heads.length < page.heads.length || result.rows.length < admitted.length;
  return result;
}

function* readPage(db: Scope, request: GatedClaim): Operation<{ heads: Candidate[]; lastGate: number | null }> {
  const found = yield* db.dialect.gateHeads(request.lanes, { afterGate: request.afterGate, limit: request.pageSize });
  // The page ends at the same gate in every lane, so that one group's jobs are always compared with each other.
  let lastGate: number | null = null;
  for (const gates of groupBy(found, (head) => head.line).values()) {
    if (gates.length === request.pageSize)
      lastGate = Math.min(lastGate ?? Infinity, Math.max(...gates.map((head) => head.place)));
  }
  const ids = idsOf(found.filter((head) => head.place <= (lastGate ?? Infinity)));
  const rows = yield* db.selectByIds<CandidateRow>('jobs', ids, { columns: CANDIDATE_COLUMNS });
  const heads = rows.map((row) => ({
    ...row,
    rules: rulesWithBudgets(readLimits(row.limits ?? '{}'), request.queue, db.settings.budgets),
  }));
  return { heads, lastGate };
}

function byTurn(a: { id: number; lane: number }, b: { id: number; lane: number }): number {
  return priorityOf(b.lane) - priorityOf(a.lane) || a.id - b.id;
}

function lockOf(rule: Rule): number {
  return counterOf(rule) % LOCK_ROWS;
}

/** Never waits, so a worker that stalls with a lock holds up nobody's other jobs. */
function* lockCounters(db: Scope, heads: readonly Candidate[]): Operation<Set<number>> {
  const wanted = new Set(heads.flatMap((head) => head.rules.map(lockOf)));
  return new Set(
    idsOf(yield* db.selectByIds<{ id: number }>('locks', [...wanted], { columns: sql`id`, lock: 'skip' })),
  );
}

/** The next jobs behind the gates that have room for more than their head. They have their head's limits. */
function* readFollowers(
  db: Scope,
  heads: readonly Candidate[],
  { ledger, request }: { ledger: Ledger; request: GatedClaim },
): Operation<Candidate[]> {
  const open = heads.filter((head) => ledger.room(head.rules) > 0);
  const roomy = open
    .filter((head) => ledger.room(head.rules) > 1)
    .sort(byTurn)
    .slice(0, request.limit - 1);
  // For a few slots, read enough to keep the exact order. For thousands, an even share is close enough.
  const share = Math.min(
    request.limit,
    Math.max(Math.ceil(request.limit / open.length), request.limit <= 32 ? request.limit : 1),
  );
  let followers: Candidate[] = [];
  for (const [count, gates] of groupBy(roomy, (head) => Math.min(ledger.room(head.rules), share) - 1)) {
    if (count === 0) continue;
    const rows = yield* db.dialect.seekEach<{ id: number; head: number }>(
      gates.map(({ lane, gate, id }) => [lane, gate, id]),
      (lane, gate, id) => sql`
        SELECT id, ${id} AS head FROM ${db.dialect.via('jobs', 'line')}
        WHERE ${db.dialect.seek(sql`line`, lane)} AND place = ${gate} AND id > ${id} ORDER BY line, place, id LIMIT ${count}`,
    );
    const headsById = new Map(gates.map((head) => [head.id, head]));
    followers = followers.concat(rows.map(({ id, head }) => ({ ...headsById.get(head)!, id })));
  }
  return followers;
}

function admit(candidates: readonly Candidate[], ledger: Ledger, request: GatedClaim): Candidate[] {
  const admitted: Candidate[] = [];
  const stuckGates = new Set<number>();
  let { allowSuspect } = request;
  for (const job of candidates) {
    if (admitted.length >= request.limit) break;
    const hasSlot =
      admitted.length < request.freeSlots ||
      (request.quickLanes.has(job.lane) && !isSolo(job) && ledger.allowsClaimingAhead(job.rules));
    if (stuckGates.has(job.gate) || !hasSlot || (isSuspect(job) && !allowSuspect) || !ledger.admit(job.id, job.rules)) {
      // No later job may pass it.
      stuckGates.add(job.gate);
      continue;
    }
    admitted.push(job);
    allowSuspect &&= !isSuspect(job);
  }
  return admitted;
}

function* take(db: Scope, admitted: readonly Candidate[], request: GatedClaim): Operation<ClaimedRow[]> {
  // Such a job is under a limit of 1, so it is always a head and these flags are its own.
  const keys = yield* lockJobs(db, idsOf(admitted.filter((job) => job.flags & Flag.KeyUntilClaim)));
  const ids = idsOf(admitted).filter((id) => !keys.busy.has(id));
  if (ids.length === 0) return [];
  // A job may have been placed elsewhere since it was read. A running job leaves its gate, so the next is the head.
  const where = sql`id ${db.dialect.among(ids)} AND line + 0 IN ${list(request.lanes)} AND ${mayClaim(db, request, [request.queue])}`;
  const set = { ...claimValues(db, request), line: null };
  const rows = yield* db.dialect.claim({ where, orderBy: sql`id`, limit: ids.length, set });
  const claimed = new Set(idsOf(rows));
  yield* freeKeys(
    db,
    keys.rows.filter((row) => row.flags & Flag.KeyUntilClaim && claimed.has(row.id)),
  );
  return rows.sort(byTurn);
}

function* charge(
  db: Scope,
  {
    admitted,
    rows,
    ledger,
    request,
  }: { admitted: readonly Candidate[]; rows: ClaimedRow[]; ledger: Ledger; request: GatedClaim },
): Operation {
  const claimed = new Set(idsOf(rows));
  const jobs = admitted.filter((job) => claimed.has(job.id));
  const usage: Row[] = [];
  const starts: Rule[] = [];
  for (const job of jobs) {
    for (const rule of charged(job.rules)) {
      if (rule.kind === 'rate') starts.push(rule);
      else usage.push(usageRow(job.id, rule, { used_at: ledger.now, expires_at: null }));
    }
  }
  for (const rule of sumByCounter(starts)) {
    const margin =
      rows.length > request.freeSlots ? HOLD_MS : Math.min(START_MARGIN_MS, Math.ceil(rule.windowMs! / 20));
    const used_at = rows[0]!.started_at + margin;
    usage.push(usageRow(-request.claim, rule, { used_at, expires_at: used_at + ledger.longestWindowMs(rule) }));
  }
  yield* deleteHeldBy(db, idsOf(jobs.filter((job) => job.rules.some((rule) => rule.units! > 1))));
  yield* db.insertRows('usage', usage);
}
