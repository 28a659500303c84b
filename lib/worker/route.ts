import type { Registration } from '../handlers/registration.js';

/** How long a handler's attempts have been taking. */
export class RunTimes {
  /** `Infinity` until one has been measured. */
  meanMs = Infinity;

  add(runMs: number): void {
    this.meanMs = this.meanMs === Infinity ? runMs : this.meanMs + (runMs - this.meanMs) / 8;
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
