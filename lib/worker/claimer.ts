import type { Runner } from '../store/housekeeping.js';
import { isSuspect, kindOf, LaneKind, priorityOf } from '../store/lanes.js';
import { type Claimant, claimPlain, newToken } from '../store/operations/claim.js';
import { claimGated, FIRST_GATE } from '../store/operations/claim-gated.js';
import type { ClaimedRow } from '../store/rows.js';
import type { Claim } from './claim-buffer.js';
import { isQuick, type Plan, queuesOf, Tier } from './tier.js';
import type { WorkerParts } from './worker-parts.js';

/** Makes the claim that a plan describes, and tells the plan's tiers what came of it. */
export class Claimer {
  /** Claims that may have taken jobs although their reply never came, each with the time that it failed. */
  readonly doubtful = new Map<number, number>();
  /** The suspect that this worker has claimed and not yet written an outcome for. */
  suspectId?: number;

  constructor(
    private readonly parts: WorkerParts,
    private readonly work: Runner,
    private readonly pollMs: number,
  ) {}

  async claim(plan: Plan, workerId: number): Promise<Claim> {
    const claimant = { workerId, claim: newToken() };
    const sentAt = performance.now();
    try {
      const rows = await (plan.kind === 'plain' ? this.claimPlain(plan, claimant) : this.claimGated(plan, claimant));
      return {
        token: claimant.claim,
        rows,
        routes: new Map(plan.routes.map((route) => [route.lane, route])),
        sentAt,
        arrivedAt: performance.now(),
      };
    } catch (error) {
      if (this.parts.store.database.classify(error) === 'unreachable')
        this.doubtful.set(claimant.claim, performance.now());
      throw error;
    }
  }

  private async claimPlain(plan: Plan & { kind: 'plain' }, claimant: Claimant): Promise<ClaimedRow[]> {
    const { routes, limit, fromId, toId } = plan;
    const bare = routes.filter(({ lane }) => kindOf(lane) === LaneKind.Bare);
    const maxAttempts = new Map(
      bare.map(({ lane, registration }) => [
        lane,
        registration.settings.maxAttempts ?? this.parts.settings.maxAttempts,
      ]),
    );
    const lanes = routes.map(({ lane }) => lane);
    const request = { ...claimant, lanes, queues: queuesOf(plan), fromId, toId, limit, maxAttempts };
    const rows = await this.work((db) => claimPlain(db, request));
    Tier.claimed(plan, rows);
    return rows;
  }

  private async claimGated(
    { tier, routes, limit, freeSlots, rivalId }: Plan & { kind: 'gated' },
    claimant: Claimant,
  ): Promise<ClaimedRow[]> {
    const { afterGate } = tier.sweep;
    const request = {
      ...claimant,
      ...{ limit, freeSlots, rivalId, afterGate },
      queue: routes[0]!.queue,
      lanes: routes.map(({ lane }) => lane),
      quickLanes: new Set(routes.filter(isQuick).map(({ lane }) => lane)),
      priority: priorityOf(routes[0]!.lane),
      pageSize: tier.sweep.pageSize(limit),
      allowSuspect: this.suspectId === undefined,
    };
    const startedAt = performance.now();
    const result = await this.work((db) => claimGated(db, request));
    tier.sweep.looked(result, { costMs: performance.now() - startedAt, pollMs: this.pollMs, rivalId });
    if (result.gates === 0 && afterGate === FIRST_GATE) {
      tier.dropGated();
      tier.sweep.unblock();
    }
    this.suspectId ??= result.rows.find((row) => isSuspect({ ...row, attempts: row.attempts - 1 }))?.id;
    return result.rows;
  }
}
