import type { Registry } from '../handlers/registry.js';
import { hasLimits } from '../handlers/settings.js';
import { entry } from '../job/collections.js';
import { kindOf, LaneKind, priorityOf } from '../store/lanes.js';
import type { Survey } from '../store/operations/survey.js';
import type { Wake } from '../store/wake.js';
import { type Route, RunTimes } from './route.js';
import { type Plan, type Room, Tier } from './tier.js';
import type { JobSettings } from './worker-parts.js';

/** When queues take turns, one claim takes its queue's share of the room, and this many jobs ahead if that is more. */
const MIN_TURN = 1_000;
const MAX_KNOWN_LANES = 100_000;

function shareOf(room: Room, share: number): Room {
  return {
    free: Math.ceil(room.free * share),
    ahead: (meanMs) => {
      const ahead = room.ahead(meanMs);
      return Math.max(Math.ceil(ahead * share), meanMs < 0.1 ? Math.min(ahead, MIN_TURN) : 0);
    },
  };
}

/** What a worker believes about the lanes that have due jobs, and so what it claims next. */
export class LaneBoard {
  /** Lanes whose jobs need their handler's config applied before they can be claimed. */
  readonly unresolved = new Map<number, Route>();
  private readonly names = new Map<number, { queue: string; handler: string }>();
  private readonly runTimes = new Map<string, RunTimes>();
  /** Each queue's tiers, highest priority first. The queue whose turn is next comes first. */
  private readonly queues = new Map<string, Tier[]>();
  private isPaused: Survey['isPaused'] = () => false;
  private lastId = 0;
  private busyTiers = 1;

  constructor(
    private readonly registry: Registry,
    private readonly settings: JobSettings,
    /** In strict order. `null` for every queue, taking turns. */
    private readonly served: readonly string[] | null,
  ) {}

  /** False for a lane that is known to be of no use to this worker, which a survey then passes over. */
  readonly mayServe = (lane: number): boolean => {
    const route = this.routeOf(lane);
    return !this.names.has(lane) || (!!route && (this.needsResolving(route) || this.serves(route.queue)));
  };

  replace(survey: Survey): void {
    if (this.names.size > MAX_KNOWN_LANES) this.names.clear();
    ({ isPaused: this.isPaused, lastId: this.lastId } = survey);
    this.unresolved.clear();
    for (const tier of this.tiers()) tier.clear();
    for (const { lane, id, queue, handler } of survey.heads) {
      this.names.set(lane, { queue, handler });
      this.add(lane, id);
    }
    for (const [queue, tiers] of this.queues) if (tiers.every((tier) => tier.isEmpty)) this.queues.delete(queue);
    this.busyTiers = [...this.tiers()].filter((tier) => !tier.isEmpty).length || 1;
  }

  /** False if the wake-up names a lane that only a survey can explain. */
  apply(wake: Wake): boolean {
    let isKnown = true;
    for (const [lane, id] of wake.lanes) {
      this.lastId = Math.max(this.lastId, id);
      const tier = this.add(lane, id);
      if (kindOf(lane) === LaneKind.Gated) tier?.sweep.unblock();
      isKnown &&= this.names.has(lane);
    }
    if (wake.limits) this.unblockGates();
    return isKnown;
  }

  unblockGates(): void {
    for (const tier of this.tiers()) tier.sweep.unblock();
  }

  /** `'full'` if there is work and no room for it. `null` if there is no work. */
  plan(room: Room, now: number): Plan | 'full' | null {
    const busy = [...(this.served ?? this.queues.keys())].filter((queue) =>
      this.queues.get(queue)?.some((tier) => !tier.isEmpty),
    );
    const shares = this.served ? 1 : busy.length;
    const ids = { lastId: this.lastId, tiers: this.busyTiers };
    for (const queue of busy) {
      const higher: Route[] = [];
      for (const tier of this.queues.get(queue)!) {
        const plan = tier.plan(shareOf(room, 1 / shares), { now, higher, ...ids });
        if (plan !== 'full' && plan?.kind === 'plain' && shares > 1) {
          const others = busy.filter((other) => other !== queue).map((other) => this.firstTierOf(other));
          const companions = tier.companions(others, { limit: plan.limit, tiers: ids.tiers });
          if (companions.length > 0)
            return Tier.planPlain([tier, ...companions], shareOf(room, (1 + companions.length) / shares), ids);
        }
        if (plan) return plan;
        higher.push(...tier.gatedRoutes);
      }
    }
    return null;
  }

  /** Sends a queue to the back. */
  endTurn(queue: string): void {
    const tiers = this.queues.get(queue)!;
    this.queues.delete(queue);
    this.queues.set(queue, tiers);
  }

  /** When limited jobs are next worth a look, and whether that look could find one with nothing else having changed. */
  gateOutlook(): { dueAt: number; isUnfinished: boolean } {
    const sweeps = [...this.tiers()].filter((tier) => tier.hasGates).map((tier) => tier.sweep);
    return {
      dueAt: sweeps.reduce((first, sweep) => Math.min(first, sweep.dueAt), Infinity),
      isUnfinished: sweeps.some((sweep) => sweep.isUnfinished),
    };
  }

  private firstTierOf(busyQueue: string): Tier {
    return this.queues.get(busyQueue)!.find((tier) => !tier.isEmpty)!;
  }

  private *tiers(): Iterable<Tier> {
    for (const tiers of this.queues.values()) yield* tiers;
  }

  private add(lane: number, head: number): Tier | undefined {
    const route = this.routeOf(lane);
    if (route && this.needsResolving(route)) this.unresolved.set(lane, route);
    else if (route && this.serves(route.queue) && !this.isPaused(route.queue)) {
      const tiers = entry(this.queues, route.queue, () => Array.from({ length: 4 }, () => new Tier()));
      const tier = tiers[3 - priorityOf(lane)]!;
      tier.add(route, head);
      return tier;
    }
  }

  private routeOf(lane: number): Route | undefined {
    const names = this.names.get(lane);
    const registration = names && this.registry.get(names.handler);
    if (!registration?.isConfigured) return undefined;
    return { lane, ...names!, registration, runTimes: entry(this.runTimes, registration.name, () => new RunTimes()) };
  }

  private serves(queue: string): boolean {
    return this.served?.includes(queue) ?? true;
  }

  private needsResolving({ lane, queue, registration }: Route): boolean {
    const { settings } = registration;
    const kind = kindOf(lane);
    if (kind === LaneKind.Gated || kind === LaneKind.Unresolved) return kind === LaneKind.Unresolved;
    // Limits also hold for jobs that were stored before the handler or the queue had them.
    if (hasLimits(settings) || this.settings.budgets.queues.has(queue)) return true;
    const isMoved = !!registration.complete || settings.queue !== undefined || settings.priority !== undefined;
    return kind === LaneKind.Bare && (isMoved || (settings.maxAttempts ?? this.settings.maxAttempts) === 1);
  }
}
