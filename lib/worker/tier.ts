import { kindOf, LaneKind } from '../store/lanes.js';
import type { ClaimedRow } from '../store/rows.js';
import { AHEAD_MS } from './claim-buffer.js';
import { GateSweep } from './gate-sweep.js';
import type { Route } from './route.js';

/** How much more the worker can take. */
export interface Room {
  /** Slots that no job has or is waiting for. */
  free: number;
  /** How many more jobs to hold, if each takes `meanMs`. */
  ahead(meanMs: number): number;
}

interface Lane {
  route: Route;
  /** No unclaimed job of the lane has a lower id, as far as this worker knows. */
  head: number;
}

/** The next claim to make. */
export type Plan = { routes: Route[]; limit: number } & (
  | { kind: 'plain'; tiers: Tier[]; fromId: number; toId?: number }
  | { kind: 'gated'; tier: Tier; freeSlots: number; rivalId: number }
);
type PlainPlan = Plan & { kind: 'plain' };

/** The highest id there is, and how many tiers with jobs the ids are spread over. */
interface IdSpread {
  lastId: number;
  tiers: number;
}

const MIN_WINDOW = 16;
const WINDOW_MARGIN = 1.5;

/** Tiers share a claim only if each can expect about as many of its jobs as the next, so that their turns stay even. */
const MAX_UNEVENNESS = 4;
/** Nor may one's oldest job be ahead of another's by more than a turn, or by more than this many jobs. */
const MAX_LEAD = 100;
/** Among this many queues, the jobs of handlers that have not run yet share claims too, though only for free slots. */
const MANY_QUEUES = 10;

export function queuesOf({ routes }: Plan): string[] {
  return [...new Set(routes.map((route) => route.queue))];
}

export function isQuick({ lane, runTimes }: Route): boolean {
  return kindOf(lane) !== LaneKind.Solo && runTimes.meanMs <= AHEAD_MS;
}

function meanMs(routes: readonly Route[]): number {
  return routes.reduce((sum, route) => sum + route.runTimes.meanMs / routes.length, 0);
}

function oldest(lanes: Iterable<Lane>): number {
  let head = Infinity;
  for (const lane of lanes) head = Math.min(head, lane.head);
  return head;
}

/** The lanes of one queue and priority, among which the oldest job goes first. */
export class Tier {
  readonly sweep = new GateSweep();
  private readonly plain = new Map<number, Lane>();
  private readonly gated = new Map<number, Route>();
  /** How far apart the ids of this tier's jobs have been. */
  private idsPerJob?: number;
  /** Its next claim is not to be shared. */
  private isApart = false;

  get isEmpty(): boolean {
    return this.plain.size === 0 && this.gated.size === 0;
  }

  get hasGates(): boolean {
    return this.gated.size > 0;
  }

  get gatedRoutes(): Route[] {
    return [...this.gated.values()];
  }

  clear(): void {
    this.plain.clear();
    this.gated.clear();
  }

  add(route: Route, head: number): void {
    if (kindOf(route.lane) === LaneKind.Gated) this.gated.set(route.lane, route);
    else this.plain.set(route.lane, { route, head: Math.min(head, this.plain.get(route.lane)?.head ?? Infinity) });
  }

  /** `'full'` if the job whose turn it is must wait for room. `null` if no job here can be claimed. */
  plan(
    room: Room,
    { now, higher, ...ids }: { now: number; higher: readonly Route[] } & IdSpread,
  ): Plan | 'full' | null {
    const plainHead = oldest(this.plain.values());
    if (this.gated.size > 0 && this.sweep.isDue(now, plainHead)) {
      const routes = [...this.gatedRoutes, ...higher];
      const quick = routes.filter(isQuick);
      const limit =
        room.free + (quick.length > 0 && !(this.sweep.wantsSlot && room.free === 0) ? room.ahead(meanMs(quick)) : 0);
      return limit > 0
        ? { kind: 'gated', tier: this, routes, limit, freeSlots: room.free, rivalId: plainHead }
        : 'full';
    }
    return this.plain.size > 0 ? Tier.planPlain([this], room, ids) : null;
  }

  /**
   * Those of other queues' tiers whose short jobs lie among this one's. Claimed together, the rows that share a page of
   * the table are written once, and not once for each queue.
   */
  companions(others: readonly Tier[], { limit, tiers }: { limit: number; tiers: number }): Tier[] {
    const sharesUnmeasured = others.length >= MANY_QUEUES;
    if (!this.mayShare(sharesUnmeasured)) return [];
    const [head, spacing] = [oldest(this.plain.values()), this.spacing(tiers)];
    return others.filter((other) => {
      const ratio = other.spacing(tiers) / spacing;
      const isNear = Math.abs(oldest(other.plain.values()) - head) < spacing * Math.min(limit, MAX_LEAD);
      return isNear && Math.max(ratio, 1 / ratio) <= MAX_UNEVENNESS && other.mayShare(sharesUnmeasured);
    });
  }

  /** One claim for the lanes of these tiers that have no limits. */
  static planPlain(tiers: Tier[], room: Room, ids: IdSpread): PlainPlan | 'full' {
    let lanes = tiers.flatMap((tier) => [...tier.plain.values()]);
    const fromId = oldest(lanes);
    const quick = lanes.filter((lane) => isQuick(lane.route));
    // Claiming ahead must stop before the first job that needs a free slot, or younger jobs would pass it.
    const slotHead = oldest(lanes.filter((lane) => !isQuick(lane.route)));
    const ahead = slotHead - fromId > room.free ? room.ahead(meanMs(quick.map((lane) => lane.route))) : 0;
    const limit = room.free + ahead;
    if (limit === 0) return 'full';
    if (ahead > 0) lanes = quick;

    // A claim across lanes sorts all that it matches, so it is held to a window of ids.
    const jobsPerId = tiers.reduce((sum, tier) => sum + 1 / tier.spacing(ids.tiers), 0);
    const windowEnd = fromId + Math.ceil(Math.max(limit / jobsPerId, MIN_WINDOW));
    const end = Math.min(
      lanes.length > 1 && windowEnd < ids.lastId ? windowEnd : Infinity,
      ahead > 0 ? slotHead - 1 : Infinity,
    );
    const routes = lanes.filter((lane) => lane.head <= end).map((lane) => lane.route);
    return { kind: 'plain', tiers, routes, limit, fromId, toId: end < Infinity ? end : undefined };
  }

  /** Notes what a plain claim gave. */
  static claimed({ tiers, routes, limit, toId }: PlainPlan, rows: readonly ClaimedRow[]): void {
    // A shared claim gives nothing if any of its queues has been paused, so it says nothing about the others.
    const isInDoubt = tiers.length > 1 && rows.length === 0;
    for (const tier of tiers) tier.isApart = isInDoubt;
    if (isInDoubt) return;
    const reached = rows.length === limit ? rows.at(-1)!.id : toId;
    const counts = new Map(routes.map(({ lane }) => [lane, 0]));
    for (const { lane } of rows) counts.set(lane, counts.get(lane)! + 1);
    for (const tier of tiers) tier.advance(counts, reached);
  }

  dropGated(): void {
    this.gated.clear();
  }

  private mayShare(sharesUnmeasured: boolean): boolean {
    const fits = ({ route }: Lane) => isQuick(route) || (sharesUnmeasured && route.runTimes.meanMs === Infinity);
    return !this.isApart && !this.hasGates && [...this.plain.values()].every(fits);
  }

  /** Takes how many jobs each lane that was asked gave, up to the id `reached`, or else up to its end. */
  private advance(counts: ReadonlyMap<number, number>, reached?: number): void {
    const asked = [...this.plain.values()].filter(({ route }) => counts.has(route.lane));
    if (reached === undefined) return asked.forEach(({ route }) => this.plain.delete(route.lane));
    const ids = reached + 1 - oldest(asked);
    if (ids <= 0) return;
    const jobs = asked.reduce((sum, { route }) => sum + counts.get(route.lane)!, 0);
    // A few jobs that lay close together say little about the next ones.
    const least = this.idsPerJob! / (1 + 2 * jobs);
    this.idsPerJob = jobs > 0 ? Math.max((WINDOW_MARGIN * ids) / jobs, least) : Math.max(least, 8 * ids);
    // Resuming after the last id also steps over the dead rows that an old snapshot keeps in the index.
    for (const lane of asked) lane.head = Math.max(lane.head, reached + 1);
  }

  private spacing(tiers: number): number {
    return (this.idsPerJob ??= 2 * tiers);
  }
}
