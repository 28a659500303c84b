import { prune, type Retention, type Runner } from '../store/housekeeping.js';
import { pruneTombstones } from '../store/operations/prune.js';
import { foldTallies } from '../store/operations/tallies.js';
import { expireUsage } from '../store/operations/usage.js';
import { Loop } from './loop.js';

const GAP_MS = { min: 500, busy: 5_000, idle: 60_000 };

/** Removes what is no longer needed: jobs past their retention, expired limit usage, and unfolded tallies. */
export class Sweeper extends Loop {
  /** Set when outcomes have been written. */
  hasNews = false;
  private sweptAt = performance.now();
  private readonly idleGapMs: number;

  constructor(
    private readonly work: Runner,
    private readonly retention: Retention,
  ) {
    super();
    const kept = Object.values(retention).filter((keepMs) => keepMs !== false);
    this.idleGapMs = Math.max(Math.min(GAP_MS.idle, ...kept), GAP_MS.min);
  }

  async pass(): Promise<number> {
    const busyGapMs = Math.min(GAP_MS.busy, this.idleGapMs);
    const waitMs = this.sweptAt + (this.hasNews ? busyGapMs : this.idleGapMs) - performance.now();
    if (waitMs > 0) return Math.min(waitMs, busyGapMs);
    await this.sweep(() => !this.isStopping);
    return 0;
  }

  async sweep(keepGoing: () => boolean): Promise<void> {
    this.hasNews = false;
    // Pruning takes a share of a busy worker's time, so it gets a page or more and then lets the folds have theirs.
    const until = performance.now() + GAP_MS.busy;
    const hasTime = () => keepGoing() && performance.now() < until;
    await prune(this.work, this.retention, hasTime);
    const isBehind = !hasTime();
    for (const page of [foldTallies, expireUsage, pruneTombstones]) while ((await this.work(page)) && keepGoing());
    this.sweptAt = isBehind ? -Infinity : performance.now();
  }
}
