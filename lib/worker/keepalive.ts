import { hostname } from 'node:os';
import { groupBy } from '../job/collections.js';
import { errorLine } from '../job/error-record.js';
import { TimeoutError } from '../job/errors.js';
import { Lease } from '../store/lease.js';
import type { Attempt } from './attempt.js';
import { type Duties, retryDelayMs } from './duties.js';
import type { Watch } from './watchdog.js';
import type { WorkerSettings } from './worker-options.js';
import { logger, type WorkerParts } from './worker-parts.js';

export interface KeepaliveListener {
  running(): Attempt[];
  /** The worker holds jobs, or outcomes that it has not written. */
  holdsJobs(): boolean;
  renewed(): void;
  lost(): void;
  retryWithin(millis: number): void;
}

/** Database passwords that are made by a function are short-lived tokens. */
const WATCH_REFRESH_MS = 300_000;

/** Takes and renews the worker's lease, and the leases that its handlers hold elsewhere. No call waits for another. */
export class Keepalive {
  readonly lease: Lease;
  private readonly calls = new Map<object, { controller: AbortController; startedAt: number }>();
  private isRenewing = false;
  private failures = 0;
  private extendedAt = 0;
  private watchedAt = 0;
  private handlerCount = 0;
  /** The first and the latest of an unbroken run of timely writes. */
  private streak = { from: 0, to: -Infinity };

  constructor(
    private readonly parts: WorkerParts,
    private readonly settings: WorkerSettings,
    private readonly crew: KeepaliveListener & { duties: Duties; watch: Watch },
  ) {
    const { queues, concurrency, leaseMs } = settings;
    const place = { host: hostname(), pid: process.pid, queues, concurrency };
    this.lease = new Lease(parts.store, leaseMs, () => ({
      ...place,
      handlers: parts.registry.names(),
      schedules: parts.scheduler.declared(),
    }));
  }

  /**
   * This worker has been able to write for a whole keepalive interval, so any other that is alive has been too.
   * Until then an expired lease may only mean an outage, which must cost nobody their jobs.
   */
  get mayJudgeOthers(): boolean {
    const { from, to } = this.streak;
    return to - from >= 0.9 * this.settings.beatMs && performance.now() - to <= 1.5 * this.settings.beatMs;
  }

  owns(workerId: number): boolean {
    return this.lease.isHeld && this.lease.id === workerId;
  }

  /** A claim that took very long, as across a freeze, may have been recovered and given to another worker since. */
  async stillOwns(workerId: number, claimMs: number): Promise<boolean> {
    const isSure =
      claimMs < this.settings.leaseMs / 3 ||
      (await this.renew(true).then(
        () => true,
        () => false,
      ));
    return isSure && this.owns(workerId);
  }

  /** Takes the lease if it is not held, and keeps the stored list of handlers current. */
  async holdLease(): Promise<void> {
    const { registry } = this.parts;
    if (this.lease.isHeld && this.handlerCount === registry.size) return;
    const [handlerCount, isNew] = [registry.size, !this.lease.isHeld];
    await this.crew.duties.track("read a handler's config()", () => registry.configure());
    await this.write(() => this.lease.take(), { extends: isNew });
    this.handlerCount = handlerCount;
    await this.updateWatch();
  }

  /** Gives the id to claim under. */
  async beforeClaim(): Promise<number> {
    const { id } = this.lease;
    this.crew.watch.begin();
    // With no renewals, this is what gives each claim its lease.
    if (!this.settings.renews && performance.now() - this.extendedAt > this.settings.leaseMs / 50)
      await this.renew(true);
    return id;
  }

  /** One keepalive deadline. */
  beat(): void {
    if (this.settings.renews) this.callHandlers();
    if (this.isRenewing || !this.lease.isHeld) return;
    this.isRenewing = true;
    this.renew(this.settings.renews || !this.crew.holdsJobs())
      .then(
        () => (this.failures = 0),
        () => this.crew.retryWithin(retryDelayMs(this.failures++)),
      )
      .finally(() => (this.isRenewing = false));
  }

  private async renew(extend: boolean): Promise<void> {
    const { lease, crew } = this;
    const { id } = lease;
    await this.write(() => (extend ? lease.keepAlive() : lease.touch()), { extends: extend });
    if (lease.id !== id) return crew.lost();
    crew.renewed();
    if (performance.now() - this.watchedAt > WATCH_REFRESH_MS) await this.updateWatch();
  }

  private async write(work: () => Promise<void>, effect: { extends: boolean }): Promise<void> {
    const startedAt = performance.now();
    const { streak } = this;
    try {
      await this.crew.duties.track('renew its lease', work);
    } catch (error) {
      streak.to = -Infinity;
      throw error;
    }
    const now = performance.now();
    if (now - streak.to > 1.5 * this.settings.beatMs) streak.from = now;
    streak.to = now;
    if (effect.extends) this.crew.watch.renewed((this.extendedAt = startedAt));
  }

  private async updateWatch(): Promise<void> {
    const renewal = this.settings.renews
      ? await this.crew.duties.track('renew its lease', () => this.lease.directRenewal())
      : null;
    if (this.settings.renews && !renewal && !this.parts.store.database.isPrivate && this.watchedAt === 0) {
      logger.warn(
        "The data source's stream, authPlugins, key or ssl function cannot be used from a thread, so a job that blocks the event loop for longer than the lease will lose it.",
      );
    }
    this.crew.watch.renewWith(renewal);
    this.watchedAt = performance.now();
  }

  private callHandlers(): void {
    const now = performance.now();
    const { beatMs, leaseMs } = this.settings;
    for (const { controller, startedAt } of this.calls.values()) {
      if (now - startedAt >= 0.9 * beatMs)
        controller.abort(new TimeoutError('keepAlive() took longer than the keepalive interval.'));
    }
    const holders = groupBy(
      this.crew.running().filter(({ target }) => target?.keepAlive),
      ({ target }) => target!,
    );
    for (const [target, attempts] of holders) {
      if (this.calls.has(target)) continue;
      const controller = new AbortController();
      this.calls.set(target, { controller, startedAt: now });
      new Promise((resolve) =>
        resolve(
          target.keepAlive!(
            attempts.map(({ context }) => context),
            leaseMs / 1000,
            controller.signal,
          ),
        ),
      )
        .catch((error) => logger.warn(`keepAlive() of '${attempts[0]!.route.handler}' failed. ${errorLine(error)}`))
        .finally(() => this.calls.delete(target));
    }
  }
}
