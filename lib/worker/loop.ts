import { Bell } from '../job/waiting.js';
import { retryDelayMs } from './duties.js';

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

  /** Failures of the database have been logged by `Duties` when this hears of them. */
  protected failed?(error: unknown): void;

  private async run(): Promise<void> {
    for (let failures = 0; !this.isStopping;) {
      try {
        const waitMs = await this.pass();
        failures = 0;
        if (waitMs > 0) await this.bell.wait(waitMs);
      } catch (error) {
        this.failed?.(error);
        // Wake-ups must not turn a failing loop into a busy one.
        const until = performance.now() + retryDelayMs(failures++);
        while (!this.isStopping && performance.now() < until) await this.bell.wait(until - performance.now());
      }
    }
  }
}
