import { QueuetyError } from '../job/errors.js';
import { parseBoolean, parseNames, parseObject } from '../job/input.js';
import { deferred } from '../job/waiting.js';
import { Shift, type ShiftOptions, type ShiftReport } from './shift.js';
import { Watchdog } from './watchdog.js';
import { type GivenWorkerOptions, parseWorkerOptions, toWorkerSettings, type WorkerOptions } from './worker-options.js';
import { logger, type WorkerParts } from './worker-parts.js';

/** The options of `QueuetyWorker.flush()`. */
export interface FlushOptions {
  /** The module's worker's queues by default. */
  queues?: readonly string[];
  /** Also runs jobs that wait for a delay or a backoff, though not for a snooze or a limit. */
  ignoreDelays?: boolean;
  /** Rejects, once nothing is due, with the error of the first attempt that failed. */
  throwOnFailure?: boolean;
}

/** Why a started worker has stopped. */
export type StopReason = 'stopped' | 'maxJobs' | 'maxMemoryMb';

/** @internal */
export interface WorkerHost {
  /** The module's `worker` options. */
  options: GivenWorkerOptions;
  /** Resolves once handlers, tables and schedules are ready. */
  ready(): Promise<WorkerParts>;
}

const FLUSH_PARSERS = { queues: parseNames, ignoreDelays: parseBoolean, throwOnFailure: parseBoolean };

/** Runs jobs in this process. Nest starts and stops it unless the module has `worker: false`; it is injectable either way. */
export class QueuetyWorker {
  /** @internal */
  readonly watchdog = new Watchdog();
  readonly #host: WorkerHost;
  readonly #shifts = new Map<Shift, Promise<unknown>>();
  #started?: { shift?: Shift; done: Promise<StopReason> };
  /** Why the started worker stopped by itself. Nothing restarts it, so a probe must notice. */
  #halt?: string;
  #stops = 0;
  #isClosed = false;

  /** @internal */
  constructor(host: WorkerHost) {
    this.#host = host;
  }

  /** Starts working in the background, and resolves once the worker is registered. `options` win over the module's. */
  async start(options?: WorkerOptions): Promise<void> {
    const given = parseWorkerOptions(options, 'the options of start()');
    if (this.#started && options)
      throw new QueuetyError(
        "The worker is already running, so these options cannot apply. Call stop() first, or set the module's worker to false.",
      );
    if (this.#started) return;
    this.#halt = undefined;
    const registered = deferred();
    const run = this.#run(given, {}, (shift) => {
      this.#started!.shift = shift;
      registered.resolve();
    });
    const done = run.then(({ reason }) => {
      if (reason !== 'stopped') logger.log((this.#halt = `The worker has reached ${reason}, and has stopped.`));
      return reason as StopReason;
    });
    this.#started = { done: done.catch(() => 'stopped' as const).finally(() => (this.#started = undefined)) };
    await Promise.race([registered.promise, run]);
  }

  /** Stops claiming, gives running jobs `shutdownGrace` to finish, and then hands the rest back with no attempt spent. */
  async stop(): Promise<void> {
    this.#stops++;
    for (const shift of this.#shifts.keys()) shift.end('stopped');
    await Promise.allSettled([...this.#shifts.values(), this.#started?.done]);
  }

  /** Resolves once the started worker has stopped, whether through `stop()`, `maxJobs` or `maxMemoryMb`. */
  stopped(): Promise<StopReason> {
    return this.#started?.done ?? Promise.resolve('stopped');
  }

  /** Runs at most one job, and resolves to whether it ran one. */
  async runOnce(): Promise<boolean> {
    const { attempts, hooks } = await this.#run({ concurrency: 1, maxJobs: 1 }, { untilDry: true });
    return attempts + hooks > 0;
  }

  /** Works until nothing is due, jobs dispatched meanwhile included. Resolves to the number of attempts, hooks aside. */
  async flush(options?: FlushOptions): Promise<number> {
    const { ignoreDelays, throwOnFailure, ...given } = parseObject(options, FLUSH_PARSERS, 'the options of flush()');
    const { attempts, firstFailure } = await this.#run(
      { ...given, maxJobs: undefined },
      { untilDry: true, ignoreDelays },
    );
    if (throwOnFailure && firstFailure) throw firstFailure;
    return attempts;
  }

  /** @internal */
  get state(): { isRunning: boolean; trouble?: string; attempts: number } {
    const attempts = [...this.#shifts.keys()].reduce((sum, shift) => sum + shift.report.attempts, 0);
    return { isRunning: !!this.#started?.shift, trouble: this.#started?.shift?.duties.trouble ?? this.#halt, attempts };
  }

  /** @internal */
  isLocal(workerId: number): boolean {
    return [...this.#shifts.keys()].some((shift) => shift.keepalive.owns(workerId));
  }

  /** @internal */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.stop();
    await this.watchdog.close();
  }

  async #run(
    given: GivenWorkerOptions,
    mode: Pick<ShiftOptions, 'untilDry' | 'ignoreDelays'>,
    onStarted?: (shift: Shift) => void,
  ): Promise<ShiftReport> {
    if (this.#isClosed) throw new QueuetyError('The app has been closed, so its worker cannot run.');
    const settings = toWorkerSettings({ ...this.#host.options, ...given });
    const stops = this.#stops;
    const parts = await this.#host.ready();
    if (mode.untilDry) await parts.dispatchesSent();
    if (stops !== this.#stops) return { reason: 'stopped', attempts: 0, hooks: 0 };
    return parts.store.detached(() => {
      const shift = new Shift(parts, settings, { ...mode, watchdog: this.watchdog, isLocal: (id) => this.isLocal(id) });
      const run = shift.run(() => onStarted?.(shift)).finally(() => this.#shifts.delete(shift));
      this.#shifts.set(shift, run);
      return run;
    });
  }
}
