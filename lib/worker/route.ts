import type { Registration } from '../handlers/registration.js';

/** With this many handlers measured, the slowest attempt so far is a fair guess for the next handler. */
const MIN_MEASURED = 10;

/** What a worker has seen of all its handlers. */
export class Precedent {
  private handlers = 0;
  private slowestMs = 0;

  get guessMs(): number {
    return this.handlers < MIN_MEASURED ? Infinity : this.slowestMs;
  }

  add(runMs: number, { isFirst }: { isFirst: boolean }): void {
    if (isFirst) this.handlers++;
    this.slowestMs = Math.max(this.slowestMs, runMs);
  }
}

/** How long a handler's attempts have been taking. */
export class RunTimes {
  private measuredMs?: number;

  constructor(private readonly precedent: Precedent) {}

  /** `Infinity` while there is nothing to go by. */
  get meanMs(): number {
    return this.measuredMs ?? this.precedent.guessMs;
  }

  add(runMs: number): void {
    const before = this.measuredMs;
    this.precedent.add(runMs, { isFirst: before === undefined });
    this.measuredMs = before === undefined ? runMs : before + (runMs - before) / 8;
  }
}

/** What the jobs of one lane have in common. */
export interface Route {
  lane: number;
  queue: string;
  handler: string;
  registration: Registration;
  runTimes: RunTimes;
}
