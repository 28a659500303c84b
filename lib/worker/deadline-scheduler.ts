import { Loop } from './loop.js';

export interface DeadlineListener {
  /** The deadline of the attempt in this slot has passed. */
  deadline(slot: number): void;
  keepalive(): void;
}

/** Keeps every running attempt's deadline and the next keepalive on one timer. When both are due, deadlines go first. */
export class DeadlineScheduler extends Loop {
  /** For each slot, on the clock of `performance.now()`. Shared with the watchdog thread. */
  readonly deadlines: Float64Array;
  private keepaliveAt: number;
  private wakeAt = 0;

  constructor(
    slots: number,
    private readonly keepaliveMs: number,
    private readonly listener: DeadlineListener,
  ) {
    super();
    this.deadlines = new Float64Array(new SharedArrayBuffer(slots * Float64Array.BYTES_PER_ELEMENT)).fill(Infinity);
    this.keepaliveAt = performance.now() + keepaliveMs;
  }

  /** Costs no timer unless the deadline comes before all the others. `Infinity` clears it. */
  set(slot: number, at: number): void {
    this.deadlines[slot] = at;
    this.wakeBy(at);
  }

  /** Brings the next keepalive forward. */
  keepAliveWithin(millis: number): void {
    this.keepaliveAt = Math.min(this.keepaliveAt, performance.now() + millis);
    this.wakeBy(this.keepaliveAt);
  }

  pass(now = performance.now()): number {
    this.deadlines.forEach((at, slot) => at <= now && this.listener.deadline(slot));
    if (this.keepaliveAt <= now) {
      this.keepaliveAt = now + this.keepaliveMs;
      this.listener.keepalive();
    }
    this.wakeAt = this.deadlines.reduce((first, at) => Math.min(first, at), this.keepaliveAt);
    return Math.max(this.wakeAt - now, 1);
  }

  private wakeBy(at: number): void {
    if (at >= this.wakeAt) return;
    this.wakeAt = at;
    this.wake();
  }
}
