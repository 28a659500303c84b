import { errorLine } from '../job/error-record.js';
import type { Runner } from '../store/housekeeping.js';
import type { Store } from '../store/store.js';
import { logger } from './worker-parts.js';

const reported = new WeakSet<object>();

/** Whether the error came out of a duty, and so has been logged or judged to be no news. */
export function isReported(error: unknown): boolean {
  return reported.has(error as object);
}

/** Follows how a worker's loops fare with the database, and logs each trouble once, however many of them meet it. */
export class Duties {
  private outage?: string;
  private lastRecoveryAt = 0;
  private readonly faults = new Map<string, string>();

  constructor(private readonly store: Store) {}

  /** What is wrong right now, if anything is. */
  get trouble(): string | undefined {
    return this.outage ?? [...this.faults.values()][0];
  }

  /** Runs the tasks of one duty on the worker's own connections. */
  runner(duty: string, deadlineMs?: number, patienceMs = deadlineMs): Runner {
    return (task) => this.track(duty, () => this.store.run(task, { purpose: 'worker', deadlineMs, patienceMs }));
  }

  async track<T>(duty: string, work: () => Promise<T>): Promise<T> {
    const startedAt = performance.now();
    try {
      const result = await work();
      this.succeeded(duty);
      return result;
    } catch (error) {
      this.failed(duty, error, startedAt);
      reported.add(Object(error) as object);
      throw error;
    }
  }

  private succeeded(duty: string): void {
    this.faults.delete(duty);
    if (this.outage === undefined) return;
    this.outage = undefined;
    this.lastRecoveryAt = performance.now();
    logger.log('The database is reachable again.');
  }

  private failed(duty: string, error: unknown, startedAt: number): void {
    const line = errorLine(error);
    if (this.store.database.classify(error) !== 'unreachable') {
      if (this.faults.get(duty) !== line) logger.error(`The worker could not ${duty}, and will try again. ${line}`);
      this.faults.set(duty, line);
    } else if (this.outage === undefined && startedAt > this.lastRecoveryAt) {
      // A statement that was sent before the last recovery only tells of the last outage.
      this.outage = line;
      logger.error(`The database is unreachable. The worker keeps its jobs and keeps trying. ${line}`);
    }
  }
}

/** How long to wait after a number of failures in a row. */
export function retryDelayMs(failures: number): number {
  return Math.min(25 * 2 ** failures, 1_000);
}
