import { setImmediate as nextTurn } from 'node:timers/promises';
import { chunks, groupBy } from '../job/collections.js';
import { errorLine } from '../job/error-record.js';
import type { Runner } from '../store/housekeeping.js';
import { finishAttempts } from '../store/operations/finish.js';
import type { Outcome } from '../store/operations/outcome.js';
import { Flag } from '../store/rows.js';
import { MAX_CHARS, MAX_ROWS } from '../store/scope.js';
import type { Store } from '../store/store.js';
import { Loop } from './loop.js';
import { logger } from './worker-parts.js';

/** After a group this big, the next one waits a moment to grow. A statement costs as much as a hundred rows do. */
const BUSY_GROUP = 20;
const FULL_GROUP = 4_000;
const LINGER_MS = 20;
/** With this many left waiting when a group is taken, one writer is not keeping up. */
const MIN_BEHIND = 1_000;
const BUSY_RETRY_MS = { first: 5, max: 250 };

/** Writes outcomes in groups: those that arrive during one write go into the next. Tries again until each has landed. */
export class Finisher extends Loop {
  private queued: Outcome[] = [];
  private writing: Outcome[] = [];
  /** Outcomes that could not be written with the rest, and wait their turn without holding those up. */
  private deferred: Outcome[] = [];
  private deferredUntil = 0;
  private lingerUntil = 0;
  private isAwaited = false;
  private deferMs = BUSY_RETRY_MS.first;

  constructor(
    private readonly store: Store,
    private readonly work: Runner,
    private readonly onWritten: () => void,
  ) {
    super();
  }

  get unwritten(): number {
    return this.queued.length + this.writing.length + this.deferred.length;
  }

  add(outcome: Outcome): void {
    const count = this.queued.push(outcome);
    if (outcome.kind !== 'completed' || outcome.flags & (Flag.Limited | Flag.HasChildren)) this.hurry();
    if (count === 1 || count === FULL_GROUP) this.wake();
  }

  /** Something waits for what is queued, so it is not held back to make a bigger group. */
  hurry(): void {
    if (!this.isAwaited) this.wake();
    this.isAwaited = true;
  }

  holds(id: number): boolean {
    return [this.queued, this.writing, this.deferred].some((outcomes) => outcomes.some((outcome) => outcome.id === id));
  }

  async pass(): Promise<number> {
    if (this.deferred.length > 0 && performance.now() >= this.deferredUntil)
      this.queued = this.deferred.splice(0).concat(this.queued);
    if (this.queued.length === 0)
      return this.deferred.length > 0 ? Math.max(this.deferredUntil - performance.now(), 1) : Infinity;
    const lingerMs = this.lingerUntil - performance.now();
    if (lingerMs > 0 && this.queued.length < FULL_GROUP && !this.isAwaited) return lingerMs;
    // Let the jobs that end in this turn of the event loop join.
    await nextTurn();
    this.writing = this.queued.splice(0, this.groupSize());
    this.isAwaited = false;
    const startedAt = performance.now();
    try {
      await this.writeInParts(this.writing, this.queued.length < MIN_BEHIND ? 1 : 2);
      const isBusy = this.writing.length >= BUSY_GROUP || this.queued.length > 0;
      this.lingerUntil = isBusy ? startedAt + LINGER_MS : 0;
    } catch (error) {
      // Those that did land are no longer owned, so writing them again changes nothing.
      this.queued = this.writing.concat(this.queued);
      throw error;
    } finally {
      this.writing = [];
    }
    if (this.deferred.length === 0) this.deferMs = BUSY_RETRY_MS.first;
    this.onWritten();
    return 0;
  }

  private groupSize(): number {
    let chars = 0;
    const end = this.queued.findIndex(
      (outcome, index) =>
        index === MAX_ROWS || (chars += ('result' in outcome && outcome.result?.length) || 0) > MAX_CHARS,
    );
    return end < 0 ? this.queued.length : Math.max(end, 1);
  }

  /** Each part has a connection, and so a processor of the server's, to itself. */
  private async writeInParts(group: Outcome[], parts: number): Promise<void> {
    const writes = chunks(group, Math.ceil(group.length / parts)).map((part) => this.write(part));
    await Promise.allSettled(writes);
    await Promise.all(writes);
  }

  private async write(group: Outcome[]): Promise<void> {
    try {
      const { busy } = await this.work((db) => finishAttempts(db, group));
      this.defer(busy);
      logCompleted(group, busy);
    } catch (error) {
      const failure = this.store.database.classify(error);
      if (failure === 'blocked') {
        // A stalled process holds the row of a batch, which must not hold up jobs that are not in it.
        const parts = groupBy(group, (outcome) => (outcome.kind === 'completed' ? outcome.batch_id : outcome.kind));
        if (parts.size === 1) return this.defer(group);
        for (const part of parts.values()) await this.write(part);
        return;
      }
      if (failure !== 'refused') throw error;
      // One outcome that the database will not take must not keep the others from it.
      if (group.length === 1) return this.defer([withoutContent(group[0]!, error)]);
      const half = Math.ceil(group.length / 2);
      await this.write(group.slice(0, half));
      await this.write(group.slice(half));
    }
  }

  private defer(outcomes: Outcome[]): void {
    if (outcomes.length === 0) return;
    if (this.deferred.length === 0) {
      this.deferredUntil = performance.now() + this.deferMs;
      this.deferMs = Math.min(this.deferMs * 2, BUSY_RETRY_MS.max);
    }
    this.deferred = this.deferred.concat(outcomes);
  }
}

/** The outcome without what came from its handler, which is what a database may refuse. */
function withoutContent(outcome: Outcome, error: unknown): Outcome {
  if (outcome.kind === 'completed' && outcome.result !== null) {
    logger.warn(`Job ${outcome.id} (${outcome.handler}) completed, but its result was dropped. ${errorLine(error)}`);
    return { ...outcome, result: null };
  }
  if (outcome.progress !== undefined || outcome.kind !== 'failed') return { ...outcome, progress: undefined };
  const plain = (text: string) => text.replace(/[^ -~]/g, '?');
  return { ...outcome, error: { name: plain(outcome.error.name), message: plain(outcome.error.message), stack: null } };
}

/** One line for each write, so that logging never sets the pace. */
function logCompleted(group: Outcome[], busy: Outcome[]): void {
  const isCompleted = (outcome: Outcome) => outcome.kind === 'completed';
  const completed = group.filter(isCompleted);
  const count = completed.length - busy.filter(isCompleted).length;
  if (count > 0)
    logger.debug(
      completed.length === 1
        ? `Job ${completed[0]!.id} (${completed[0]!.handler}) completed.`
        : `${count} jobs completed.`,
    );
}
