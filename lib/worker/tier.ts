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
export type Plan = { tier: Tier; routes: Route[]; limit: number } & (
  { kind: 'plain'; fromId: number; toId?: number } | { kind: 'gated'; freeSlots: number; rivalId: number }
);

/** The highest id there is, and how many tiers with jobs the ids are spread over. */
interface IdSpread {
  lastId: number;
  tiers: number;
}

const MIN_WINDOW = 16;

export function isQuick({ lane, runTimes }: Route): boolean {
  return kindOf(lane) !== LaneKind.Solo && runTimes.meanMs <= AHEAD_MS;
}

function slowestMs(routes: readonly Route[]): number {
  return routes.reduce((slowest, route) => Math.max(slowest, route.runTimes.meanMs), 0);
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

  get isEmpty(): boolean {
    return this.plain.size === 0 && this.gated.size === 0;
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
        room.free + (quick.length > 0 && !(this.sweep.wantsSlot && room.free === 0) ? room.ahead(slowestMs(quick)) : 0);
      return limit > 0
        ? { kind: 'gated', tier: this, routes, limit, freeSlots: room.free, rivalId: plainHead }
        : 'full';
    }
    return this.plain.size > 0 ? this.planPlain(room, plainHead, ids) : null;
  }

  /** Notes what a plain claim gave. */
  claimed({ routes, limit, fromId, toId }: Plan & { kind: 'plain' }, rows: readonly ClaimedRow[]): void {
    const isFull = rows.length === limit;
    const reached = isFull ? rows.at(-1)!.id : toId;
    if (reached !== undefined)
      this.idsPerJob = rows.length > 0 ? (1.5 * (reached - fromId + 1)) / rows.length : this.idsPerJob! * 8;
    for (const { lane } of routes) {
      const known = this.plain.get(lane)!;
      // Resuming after the last id also steps over the dead rows that an old snapshot keeps in the index.
      if (reached === undefined) this.plain.delete(lane);
      else known.head = Math.max(known.head, reached + 1);
    }
  }

  dropGated(): void {
    this.gated.clear();
  }

  private planPlain(room: Room, fromId: number, { lastId, tiers }: IdSpread): Plan | 'full' {
    let lanes = [...this.plain.values()];
    const quick = lanes.filter((lane) => isQuick(lane.route));
    // Claiming ahead must stop before the first job that needs a free slot, or younger jobs would pass it.
    const slotHead = oldest(lanes.filter((lane) => !isQuick(lane.route)));
    const ahead = slotHead - fromId > room.free ? room.ahead(slowestMs(quick.map((lane) => lane.route))) : 0;
    const limit = room.free + ahead;
    if (limit === 0) return 'full';
    if (ahead > 0) lanes = quick;

    // A claim across lanes sorts all that it matches, so it is held to a window of ids.
    const windowEnd = fromId + Math.ceil(Math.max(limit * (this.idsPerJob ??= 2 * tiers), MIN_WINDOW));
    const end = Math.min(
      lanes.length > 1 && windowEnd < lastId ? windowEnd : Infinity,
      ahead > 0 ? slotHead - 1 : Infinity,
    );
    const routes = lanes.filter((lane) => lane.head <= end).map((lane) => lane.route);
    return { kind: 'plain', tier: this, routes, limit, fromId, toId: end < Infinity ? end : undefined };
  }
}
