import { AsyncResource } from 'node:async_hooks';
import type { EntityManager } from 'typeorm';
import { showDuration } from '../job/duration.js';
import { TimeoutError } from '../job/errors.js';
import { encode } from '../job/payload.js';
import type { Outcome } from '../store/operations/outcome.js';
import type { ClaimedRow } from '../store/rows.js';
import { Attempt, type AttemptHost, type StopKind } from './attempt.js';
import { type Claim, ClaimBuffer } from './claim-buffer.js';
import { commitAttempt } from './commit.js';
import type { DeadlineScheduler } from './deadline-scheduler.js';
import { decodeRow, invoke } from './invoke.js';
import { type Ending, outcomeOf } from './outcomes.js';
import { reportEnd } from './report.js';
import type { WorkerSettings } from './worker-options.js';
import { logger, type WorkerParts } from './worker-parts.js';

/** Jobs that never wait would otherwise keep timers and sockets from their turn. */
const SLICE_MS = 2;

export interface ExecutorListener {
  outcome(outcome: Outcome): void;
  progress(attempt: Attempt): void;
  /** An attempt has left its slot. */
  ended(attempt: Attempt, outcome: Outcome | null): void;
}

/** Starts claimed jobs as slots come free, and sees each attempt to exactly one end. */
export class Executor implements AttemptHost {
  readonly buffer: ClaimBuffer;
  private readonly slots: (Attempt | undefined)[];
  private readonly freeSlots: number[];
  private sliceEndsAt = 0;
  private isPumping = false;

  constructor(
    private readonly parts: WorkerParts,
    private readonly settings: WorkerSettings,
    private readonly scheduler: DeadlineScheduler,
    private readonly listener: ExecutorListener,
  ) {
    this.slots = Array.from({ length: settings.concurrency }, () => undefined);
    this.freeSlots = [...this.slots.keys()].reverse();
    this.buffer = new ClaimBuffer((outcomes) => outcomes.forEach((outcome) => listener.outcome(outcome)));
  }

  /** Running and waiting jobs. */
  get load(): number {
    return this.slots.length - this.freeSlots.length + this.buffer.size;
  }

  get running(): Attempt[] {
    return this.slots.filter((attempt) => attempt !== undefined);
  }

  accept(claim: Claim): void {
    this.buffer.add(claim);
    if (this.load === claim.rows.length) this.sliceEndsAt = claim.arrivedAt + SLICE_MS;
    this.pump(claim.arrivedAt);
    this.buffer.watch();
  }

  /** Fires the signal. The attempt keeps its slot and its limits until its handler stops or its grace ends. */
  abort(attempt: Attempt, kind: StopKind, error: Error): void {
    if (attempt.stop || attempt.slot < 0) return;
    this.scheduler.set(attempt.slot, performance.now() + this.settings.abortGraceMs);
    attempt.abort(kind, error);
  }

  deadline(slot: number): void {
    const attempt = this.slots[slot]!;
    if (!attempt.stop) return this.timeOut(attempt);
    logger.warn(
      `${String(attempt)} was abandoned: it did not stop within ${showDuration(this.settings.abortGraceMs)} of its signal, and may still be running.`,
    );
    this.end(attempt, null);
  }

  progress(attempt: Attempt, data: unknown): void {
    attempt.progress = encode(data, this.parts.settings.maxPayloadBytes, 'progress');
    if (attempt.slot >= 0) this.listener.progress(attempt);
  }

  commit<T>(attempt: Attempt, work: (manager: EntityManager) => T | Promise<T>): Promise<T> {
    return commitAttempt(attempt, work, {
      parts: this.parts,
      leaseMs: this.settings.leaseMs,
      abort: (kind, error) => this.abort(attempt, kind, error),
    });
  }

  limitTime(attempt: Attempt, timeoutMs: number): () => void {
    const before = { timeoutMs: attempt.timeoutMs, deadline: attempt.deadline };
    const move = (to: typeof before) => {
      if (attempt.stop || attempt.slot < 0 || performance.now() >= attempt.deadline) return;
      Object.assign(attempt, to);
      this.scheduler.set(attempt.slot, to.deadline);
    };
    const deadline = performance.now() + timeoutMs;
    if (deadline < before.deadline) move({ timeoutMs, deadline });
    return () => move(before);
  }

  private pump(now: number): void {
    if (this.isPumping) return;
    this.isPumping = true;
    for (let claim; this.freeSlots.length > 0 && (claim = this.buffer.front(now));) {
      if (now > this.sliceEndsAt) return void setImmediate(this.resume);
      this.start(this.buffer.take(now), claim, now);
      if (this.freeSlots.length > 0) now = performance.now();
    }
    this.isPumping = false;
  }

  private readonly resume = (): void => {
    const now = performance.now();
    this.isPumping = false;
    this.sliceEndsAt = now + SLICE_MS;
    this.pump(now);
  };

  private start(row: ClaimedRow, claim: Claim, now: number): void {
    const attempt = new Attempt(row, claim.routes.get(row.lane)!, claim.token, this);
    attempt.slot = this.freeSlots.pop()!;
    attempt.startedAt = now;
    attempt.waitMs = Math.max(row.started_at - row.run_at, 0) + now - claim.sentAt;
    this.slots[attempt.slot] = attempt;
    try {
      decodeRow(attempt);
      const timeoutMs =
        attempt.options.timeout ?? attempt.route.registration.settings.timeout ?? this.parts.settings.timeoutMs;
      attempt.timeoutMs = Math.min(timeoutMs || Infinity, this.settings.maxTimeoutMs);
      this.scheduler.set(attempt.slot, (attempt.deadline = now + attempt.timeoutMs));
      // A scope of its own, so that a handler's `AsyncLocalStorage.enterWith()` does not reach the next job.
      const result = new AsyncResource('QueuetyJob').runInAsyncScope(invoke, undefined, attempt, this.parts);
      Promise.resolve(result).then(
        (value) => this.end(attempt, { value }),
        (thrown: unknown) => this.end(attempt, { thrown }),
      );
    } catch (thrown) {
      this.end(attempt, { thrown });
    }
  }

  private timeOut(attempt: Attempt): void {
    this.abort(attempt, 'timeout', new TimeoutError(`The attempt timed out after ${showDuration(attempt.timeoutMs)}.`));
  }

  private end(attempt: Attempt, ending: Ending): void {
    const { slot } = attempt;
    // An abandoned handler has stopped at last.
    if (slot < 0) return;
    const now = performance.now();
    if (now >= attempt.deadline) this.timeOut(attempt);
    const runMs = now - attempt.startedAt;
    const outcome = outcomeOf(attempt, ending, { runMs, settings: this.parts.settings });
    attempt.slot = -1;
    attempt.route.runTimes.add(runMs);
    this.slots[slot] = undefined;
    this.freeSlots.push(slot);
    this.scheduler.set(slot, Infinity);
    if (outcome) this.listener.outcome(outcome);
    reportEnd(attempt, outcome, { runMs, parts: this.parts });
    this.listener.ended(attempt, outcome);
    this.pump(now);
  }
}
