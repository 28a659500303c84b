import { errorLine } from '../job/error-record.js';
import { Bell } from '../job/waiting.js';
import { isReported, retryDelayMs } from './duties.js';
import { logger } from './worker-parts.js';

/** Calls `pass` again and again. A pass gives the longest wait until the next, which `wake` cuts short. */
export abstract class Loop {
  protected isStopping = false;
  private readonly bell = new Bell();
  private running?: Promise<void>;

  readonly wake = this.bell.ring;

  abstract pass(): Promise<number> | number;

  start(): void {
    this.running = this.run();
  }

  /** Resolves once the pass that is under way has ended. */
  async stop(): Promise<void> {
    this.isStopping = true;
    this.wake();
    await this.running;
  }

  /** Hears of a pass that failed, which has been logged. */
  protected failed?(error: unknown): void;

  private async run(): Promise<void> {
    for (let failures = 0; !this.isStopping;) {
      try {
        const waitMs = await this.pass();
        failures = 0;
        if (waitMs > 0) await this.bell.wait(waitMs);
      } catch (error) {
        if (failures === 0 && !isReported(error))
          logger.error(`The worker met an error, and will try again. ${errorLine(error)}`);
        this.failed?.(error);
        // Wake-ups must not turn a failing loop into a busy one.
        const until = performance.now() + retryDelayMs(failures++);
        while (!this.isStopping && performance.now() < until) await this.bell.wait(until - performance.now());
      }
    }
  }
}
