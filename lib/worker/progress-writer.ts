import type { Runner } from '../store/housekeeping.js';
import { saveProgress } from '../store/operations/workers.js';
import type { Attempt } from './attempt.js';
import { Loop } from './loop.js';

const MIN_GAP_MS = 100;

/** Stores the latest progress of running attempts a few times a second. An attempt's last value goes with its outcome. */
export class ProgressWriter extends Loop {
  private readonly changed = new Set<Attempt>();
  private nextWriteAt = 0;

  constructor(private readonly work: Runner) {
    super();
  }

  add(attempt: Attempt): void {
    if (this.changed.size === 0) this.wake();
    this.changed.add(attempt);
  }

  async pass(): Promise<number> {
    if (this.changed.size === 0) return Infinity;
    const waitMs = this.nextWriteAt - performance.now();
    if (waitMs > 0) return waitMs;
    const running = [...this.changed].filter((attempt) => attempt.slot >= 0);
    this.changed.clear();
    if (running.length === 0) return Infinity;
    let unsaved = running;
    try {
      unsaved = await this.work((db) => saveProgress(db, running));
    } finally {
      for (const attempt of unsaved) this.changed.add(attempt);
      this.nextWriteAt = performance.now() + MIN_GAP_MS;
    }
    return 0;
  }
}
