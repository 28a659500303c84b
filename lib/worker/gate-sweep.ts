import { FIRST_GATE, type GatedResult } from '../store/operations/claim-gated.js';

const PAGE = { min: 100, max: 2_000 };
/** A long sweep that found nothing is followed by this many times as much rest. */
const REST_FACTOR = 4;
/** How long to trust that the jobs with no limits are older than every limited job that could start. */
const YIELD_MS = 250;

/** Where one tier's walk over its gates has got to, and when to go on with it. Jobs that wait must not cost a busy loop. */
export class GateSweep {
  afterGate = FIRST_GATE;
  /** The last look found a job that only needs a free slot. */
  wantsSlot = false;
  /** The next look can find something without anything having changed. */
  isUnfinished = true;
  dueAt = 0;
  private restUntil = 0;
  private yielded?: { id: number; until: number };
  /** Since the first gate: whether a job was claimed, how long the looks took, and when to look again if none was. */
  private round = { fruitful: false, costMs: 0, retryAt: Infinity };
  private barrenPages = 0;
  private contendedLooks = 0;

  pageSize(limit: number): number {
    return Math.min(Math.max(limit, PAGE.min * 4 ** this.barrenPages), PAGE.max);
  }

  isDue(now: number, rivalId: number): boolean {
    if (this.yielded && rivalId < this.yielded.id && now < this.yielded.until) return false;
    return now >= this.dueAt;
  }

  /** A job has arrived, or a part of some limit has been freed. */
  unblock(): void {
    this.dueAt = Math.min(this.dueAt, this.restUntil);
    this.yielded = undefined;
    this.isUnfinished = true;
    // The pages that this round has passed may have changed too.
    if (this.afterGate !== FIRST_GATE) this.round.retryAt = 0;
  }

  looked(result: GatedResult, { costMs, pollMs, rivalId }: { costMs: number; pollMs: number; rivalId: number }): void {
    const now = performance.now();
    const isPaged = result.lastGate !== null || this.afterGate !== FIRST_GATE;
    // Where the gates do not fit one page, the oldest job is not known, and the rival gets every other turn.
    const yieldedId = isPaged ? rivalId + 1 : result.yieldedId;
    this.yielded = yieldedId === null ? undefined : { id: yieldedId, until: now + YIELD_MS };
    this.wantsSlot = result.wantsSlot;
    this.isUnfinished = true;
    if (result.wantsSlot || result.yieldedId !== null) return;

    const { round } = this;
    const fruitful = result.rows.length > 0;
    this.barrenPages = fruitful || !isPaged ? 0 : Math.min(this.barrenPages + 1, 3);
    this.contendedLooks = result.contended && !fruitful ? this.contendedLooks + 1 : 0;
    round.fruitful ||= fruitful;
    round.costMs += costMs;
    round.retryAt = Math.min(
      round.retryAt,
      now + (result.roomInMs ?? Infinity),
      result.contended ? now + 2 ** this.contendedLooks : Infinity,
    );
    this.afterGate = result.lastGate ?? FIRST_GATE;
    // Other tiers get as much time as a page that gave nothing took.
    this.dueAt = this.restUntil = fruitful || !isPaged ? 0 : now + costMs;
    if (result.lastGate !== null) return;

    this.round = { fruitful: false, costMs: 0, retryAt: Infinity };
    if (round.fruitful) return;
    if (isPaged) this.restUntil = now + REST_FACTOR * round.costMs;
    this.dueAt = Math.max(Math.min(round.retryAt, now + pollMs), this.restUntil);
    this.isUnfinished = result.contended && 2 ** this.contendedLooks < pollMs;
  }
}
