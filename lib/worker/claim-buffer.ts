import { HOLD_MS } from '../store/operations/claim.js';
import type { Released } from '../store/operations/outcome.js';
import type { ClaimedRow } from '../store/rows.js';
import type { Route } from './route.js';

/** A worker holds about as many jobs as it will start in this time. */
export const AHEAD_MS = 50;
const MAX_CLAIM = 5_000;
const MAX_HELD = 2 * MAX_CLAIM;
/** Of payloads. Beyond this, larger claims only cost memory and time. */
const MAX_HELD_CHARS = 4_000_000;
const GROWTH = 10;

/** The jobs of one claim. */
export interface Claim {
  token: number;
  rows: ClaimedRow[];
  routes: ReadonlyMap<number, Route>;
  /** When the claim was sent, and when its reply came. */
  sentAt: number;
  arrivedAt: number;
}

interface Held extends Claim {
  next: number;
}

/** Claimed jobs that have not started, and the judgement of how many more to hold. */
export class ClaimBuffer {
  size = 0;
  private readonly claims: Held[] = [];
  private timer?: NodeJS.Timeout;
  /** How many jobs the worker has shown that it can start within `AHEAD_MS`. */
  private proven = 0;
  /** Of the last claim's payloads. */
  private meanChars = 0;
  private lastEmptiedAt = 0;
  private lowMark = 0;

  constructor(private readonly release: (outcomes: Released[]) => void) {}

  /** Whether another claim may be worth making. */
  get isLow(): boolean {
    return this.size <= this.lowMark;
  }

  add(claim: Claim): void {
    this.claims.push({ ...claim, next: 0 });
    this.size += claim.rows.length;
    this.meanChars = claim.rows.reduce((chars, row) => chars + (row.payload?.length ?? 0), 0) / claim.rows.length;
  }

  /** The oldest claim that has jobs and is not too old. Call `take` for its next job. */
  front(now: number): Claim | undefined {
    while (this.claims[0] && now - this.claims[0].arrivedAt > HOLD_MS) this.drop(now);
    return this.claims[0];
  }

  take(now: number): ClaimedRow {
    const claim = this.claims[0]!;
    const row = claim.rows[claim.next++]!;
    this.size--;
    if (claim.next === claim.rows.length) this.drop(now);
    return row;
  }

  /** Hands back what is too old even while every slot is taken. */
  watch(): void {
    const [claim] = this.claims;
    if (!claim || this.timer) return;
    const check = () => {
      this.timer = undefined;
      this.front(performance.now());
      this.watch();
    };
    this.timer = setTimeout(check, claim.arrivedAt + HOLD_MS + 1 - performance.now());
  }

  /** The jobs of a claim, from the one at `next` on. */
  handBack({ rows, token }: Claim, next = 0): void {
    this.release(rows.slice(next).map(({ id }) => ({ kind: 'released', id, claim: token, unstarted: true })));
  }

  handBackAll(): void {
    while (this.claims.length > 0) this.drop(performance.now());
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** How many jobs that take `meanMs` each to claim beyond the free slots. None while it is too few to be worth a claim. */
  roomAhead(meanMs: number, concurrency: number): number {
    const fitting = Math.min(MAX_HELD, MAX_HELD_CHARS / this.meanChars);
    const target = Math.floor(Math.min(this.proven, (AHEAD_MS * concurrency) / meanMs, fitting));
    this.lowMark = target / 2;
    return !this.isLow ? 0 : Math.min(target - this.size, MAX_CLAIM);
  }

  private drop(now: number): void {
    const claim = this.claims.shift()!;
    const { rows, next, arrivedAt } = claim;
    // Run times alone would overestimate for handlers that keep the processor busy, or slots that long jobs hold.
    const startedPerMs = next / Math.max(now - Math.max(arrivedAt, this.lastEmptiedAt), 0.001);
    this.proven = Math.min(startedPerMs * AHEAD_MS, Math.max(this.proven, next * GROWTH));
    this.lastEmptiedAt = now;
    this.size -= rows.length - next;
    this.handBack(claim, next);
  }
}
