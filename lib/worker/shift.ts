import { setTimeout as sleep } from 'node:timers/promises';
import { ShutdownError } from '../job/errors.js';
import { Bell, deferred, settlesWithin } from '../job/waiting.js';
import type { Outcome } from '../store/operations/outcome.js';
import type { Attempt } from './attempt.js';
import { Claimer } from './claimer.js';
import { stopError } from './commit.js';
import { DeadlineScheduler } from './deadline-scheduler.js';
import { Duties } from './duties.js';
import { Executor } from './executor.js';
import { Feeder, type FeederEnd } from './feeder.js';
import { Finisher } from './finisher.js';
import { Keepalive } from './keepalive.js';
import { LaneBoard } from './lane-board.js';
import { Monitor } from './monitor.js';
import { ProgressWriter } from './progress-writer.js';
import { Surveyor } from './surveyor.js';
import { Sweeper } from './sweeper.js';
import type { Watch, Watchdog } from './watchdog.js';
import type { WorkerSettings } from './worker-options.js';
import { logger, type WorkerParts } from './worker-parts.js';

/** Claims and outcomes are bigger statements than a renewal, so a very short lease does not hurry them. */
const MIN_DEADLINE_MS = 3_000;
/** How long a stopping worker waits for a database that is not answering, at each step. */
const LAST_WRITE_MS = 5_000;

export interface ShiftOptions {
  watchdog: Watchdog;
  isLocal(workerId: number): boolean;
  /** Stop when nothing is due, and fail when the database does. */
  untilDry?: boolean;
  ignoreDelays?: boolean;
}

export interface ShiftReport {
  reason: FeederEnd | 'stopped';
  /** Attempts that have ended, of jobs and of hooks. */
  attempts: number;
  hooks: number;
  firstFailure?: Error;
}

/** One run of a worker, from taking its lease to giving it up. `start`, `runOnce` and `flush` each make one. */
export class Shift {
  readonly duties: Duties;
  readonly keepalive: Keepalive;
  readonly report: ShiftReport = { reason: 'stopped', attempts: 0, hooks: 0 };
  private readonly scheduler: DeadlineScheduler;
  private readonly executor: Executor;
  private readonly finisher: Finisher;
  private readonly progress: ProgressWriter;
  private readonly claimer: Claimer;
  private readonly feeder: Feeder;
  private readonly monitor: Monitor;
  private readonly sweeper: Sweeper;
  private readonly watch: Watch;
  private readonly ended = deferred();
  private readonly changed = new Bell();
  private fault?: { error: unknown };
  private isEnding = false;

  constructor(
    private readonly parts: WorkerParts,
    private readonly settings: WorkerSettings,
    private readonly options: ShiftOptions,
  ) {
    const duties = (this.duties = new Duties(parts.store));
    const scheduler = (this.scheduler = new DeadlineScheduler(settings.concurrency, settings.beatMs, {
      deadline: (slot) => executor.deadline(slot),
      keepalive: () => keepalive.beat(),
    }));
    const executor: Executor = (this.executor = new Executor(parts, settings, scheduler, {
      outcome: (outcome) => finisher.add(outcome),
      progress: (attempt) => this.progress.add(attempt),
      ended: (attempt, outcome) => this.onEnded(attempt, outcome),
    }));
    this.watch = options.watchdog.watch(settings, scheduler.deadlines, () => duties.trouble !== undefined);
    const keepalive: Keepalive = (this.keepalive = new Keepalive(parts, settings, {
      duties,
      watch: this.watch,
      running: () => executor.running,
      holdsJobs: () => executor.load + finisher.unwritten > 0,
      renewed: () => this.monitor.wake(),
      lost: () => this.onLeaseLost(),
      retryWithin: (millis) => scheduler.keepAliveWithin(millis),
    }));

    const { pollMs, queues } = settings;
    const deadlineMs = Math.max(keepalive.lease.deadlineMs, MIN_DEADLINE_MS);
    const finisher: Finisher = (this.finisher = new Finisher(
      parts.store,
      duties.runner('write how its jobs ended', deadlineMs, 1_000),
      () => this.onWritten(),
    ));
    const claimer = (this.claimer = new Claimer(parts, duties.runner('claim jobs', deadlineMs), pollMs));
    const board = new LaneBoard(parts.registry, parts.settings, queues);
    const hurry = options.ignoreDelays ? () => ({ queues, handlers: parts.registry.names() }) : undefined;
    this.progress = new ProgressWriter(duties.runner('store progress', deadlineMs));
    this.monitor = new Monitor({
      duties,
      executor,
      finisher,
      claimer,
      keepalive,
      isLocal: (id) => options.isLocal(id),
    });
    this.sweeper = new Sweeper(duties.runner('prune'), parts.settings.retention);
    this.feeder = new Feeder(parts, settings, {
      ...{ board, claimer, executor, finisher, keepalive },
      surveyor: new Surveyor(parts, board, duties, { pollMs, deadlineMs, hurry }),
      attempts: () => this.report.attempts + this.report.hooks,
      untilDry: options.untilDry ? { fail: (error) => this.fail(error) } : undefined,
      end: (reason) => this.end(reason),
    });
  }

  /** Resolves once the worker has stopped and written what it could. `onStarted` is called once it holds its lease. */
  async run(onStarted?: () => void): Promise<ShiftReport> {
    const { feeder, monitor, keepalive, options } = this;
    const unsubscribe = this.parts.store.announcer.subscribe(
      (wake) => {
        feeder.hear(wake);
        if (wake.stop) monitor.wake();
      },
      { remote: !options.untilDry },
    );
    try {
      await keepalive.holdLease();
      for (const loop of [this.scheduler, this.finisher, this.progress, this.sweeper]) loop.start();
      if (options.untilDry) await this.recoverFirst();
      monitor.start();
      feeder.start();
      onStarted?.();
      await this.ended.promise;
    } finally {
      await this.drain();
      unsubscribe();
    }
    if (this.fault) throw this.fault.error;
    return this.report;
  }

  end(reason: ShiftReport['reason']): void {
    if (!this.isEnding) this.report.reason = reason;
    this.isEnding = true;
    void this.feeder.stop();
    this.ended.resolve();
  }

  private fail(error: unknown): void {
    this.fault ??= { error };
    this.end('stopped');
  }

  /** A short shift would otherwise end before it could tell a lost worker from an outage. */
  private async recoverFirst(): Promise<void> {
    await this.monitor.recoverOthers();
    for (
      const until = performance.now() + 2 * this.settings.beatMs;
      this.monitor.isUndecided && !this.isEnding && performance.now() < until;
    ) {
      await sleep(50);
      if (this.keepalive.mayJudgeOthers) await this.monitor.recoverOthers();
    }
  }

  private onEnded(attempt: Attempt, outcome: Outcome | null): void {
    const { report, executor } = this;
    if (outcome?.kind !== 'released' || !outcome.rule)
      report[attempt.route.registration.isHook ? 'hooks' : 'attempts']++;
    if (outcome?.kind === 'failed') report.firstFailure ??= outcome.thrown;
    if (executor.buffer.isLow) this.feeder.wake();
    if (executor.load === 0) this.changed.ring();
  }

  private onWritten(): void {
    this.sweeper.hasNews = true;
    this.feeder.wake();
    this.changed.ring();
  }

  private onLeaseLost(): void {
    logger.warn('This worker was given up for lost, so its jobs are stopped. It carries on under a new lease.');
    this.executor.buffer.handBackAll();
    for (const attempt of this.executor.running)
      if (attempt.commit !== 'done') this.executor.abort(attempt, 'lost', stopError('lost'));
    this.feeder.wake();
  }

  private async until(isDone: () => boolean, maxMs: number): Promise<boolean> {
    for (const end = performance.now() + maxMs; !isDone() && performance.now() < end;)
      await this.changed.wait(end - performance.now());
    return isDone();
  }

  private async drain(): Promise<void> {
    const { executor, finisher, keepalive, settings } = this;
    const feeding = this.feeder.stop();
    const sweeping = this.sweeper.stop();
    executor.buffer.handBackAll();
    await this.until(() => executor.load === 0, settings.shutdownGraceMs);
    for (const attempt of executor.running)
      executor.abort(attempt, 'shutdown', new ShutdownError('The worker is shutting down.'));
    await this.until(() => executor.load === 0, Infinity);

    finisher.hurry();
    const fed = await settlesWithin(feeding, LAST_WRITE_MS);
    const settling = this.monitor.settleDoubts().then(
      () => true,
      () => false,
    );
    const isSure = fed && (await settlesWithin(settling, LAST_WRITE_MS)) && (await settling);
    const isWritten = await this.until(() => finisher.unwritten === 0, LAST_WRITE_MS);
    if (!isWritten)
      logger.error(`The worker is stopping with ${finisher.unwritten} outcomes unwritten. Those jobs will run again.`);
    this.watch.end();
    const loops = [this.scheduler, finisher, this.progress, this.monitor].map((loop) => loop.stop());
    // A worker that only ever runs for a moment must also keep the tables tidy.
    const tidy =
      this.options.untilDry && !this.fault && this.sweeper.hasNews ? this.sweeper.sweep(() => true) : undefined;
    const released = keepalive.lease.isHeld
      ? keepalive.lease.release({ mayOwnJobs: !isSure || !isWritten })
      : undefined;
    await settlesWithin(
      Promise.allSettled([...loops, sweeping, tidy, released]),
      isSure && isWritten ? 2 * LAST_WRITE_MS : 1_000,
    );
  }
}
