import { Wake } from '../store/wake.js';
import type { Claimer } from './claimer.js';
import type { Executor } from './executor.js';
import type { Finisher } from './finisher.js';
import type { Keepalive } from './keepalive.js';
import type { LaneBoard } from './lane-board.js';
import { Loop } from './loop.js';
import { MemoryGauge } from './memory.js';
import type { Surveyor } from './surveyor.js';
import { type Plan, queuesOf, type Room } from './tier.js';
import type { WorkerSettings } from './worker-options.js';
import type { WorkerParts } from './worker-parts.js';

/** Above this many unwritten outcomes, more claims would only add to what a crash repeats. */
const MAX_UNWRITTEN = 10_000;
const NO_ROOM: Room = { free: 0, ahead: () => 0 };

/** Why a worker has nothing more to do. `'dry'`: nothing is due, for a worker that was to stop then. */
export type FeederEnd = 'dry' | 'maxJobs' | 'maxMemoryMb';

export interface FeederParts {
  board: LaneBoard;
  surveyor: Surveyor;
  claimer: Claimer;
  executor: Executor;
  finisher: Finisher;
  keepalive: Keepalive;
  /** Attempts that have ended and count towards `maxJobs`. */
  attempts(): number;
  /** Set for a worker that stops when nothing is due, and that gives up when the database fails it. */
  untilDry?: { fail(error: unknown): void };
  end(reason: FeederEnd): void;
}

function isClaim(plan: Plan | 'full' | null): plan is Plan {
  return plan !== null && plan !== 'full';
}

/** The worker's main loop: keeps the executor supplied with the jobs whose turn it is. */
export class Feeder extends Loop {
  private wakes = new Wake();
  private wasIdle = false;
  /** A survey that began with nothing running or unwritten has shown no work, and nothing has happened since. */
  private isQuiet = false;
  private readonly memory: MemoryGauge;

  constructor(
    private readonly parts: WorkerParts,
    private readonly settings: WorkerSettings,
    private readonly crew: FeederParts,
  ) {
    super();
    this.memory = new MemoryGauge(settings.maxMemoryBytes);
  }

  /** Wake-ups wait for the next pass, so that the reply to an earlier claim or survey cannot undo them. */
  hear(wake: Wake): void {
    if (!wake.concernsWorkers) return;
    this.wakes.merge(wake);
    this.wake();
  }

  async pass(): Promise<number> {
    const { board, surveyor, keepalive } = this.crew;
    await keepalive.holdLease();
    this.applyWakes();
    const room = this.room();
    if (this.isStopping) return Infinity;

    const now = performance.now();
    const plan = board.plan(room, now);
    // An idle worker that hears of every dispatch knows enough to claim at once.
    const mayClaim = !surveyor.isStale(now) || (this.wasIdle && this.parts.store.database.isListening);
    if (now >= surveyor.dueAt || (isClaim(plan) && !mayClaim)) await surveyor.survey();
    else if (board.unresolved.size === 0) {
      if (isClaim(plan)) return this.claim(plan);
      return plan === 'full' ? surveyor.dueAt - now : this.idle(now);
    } else if (surveyor.isBehind && isClaim(plan)) {
      // A backlog is placed beside the claims of what has been placed.
      const resolving = surveyor.resolve();
      return this.claim(plan).finally(() => resolving);
    }

    // Claim after every survey, so that neither slow surveys nor endless chores can keep the worker from its jobs.
    if ((await surveyor.resolve()) || surveyor.madeProgress) this.isQuiet = false;
    if (!this.applyWakes()) await surveyor.survey();
    const next = board.plan(this.room(), performance.now());
    return isClaim(next) ? this.claim(next) : 0;
  }

  protected override failed(error: unknown): void {
    this.isQuiet = false;
    this.crew.untilDry?.fail(error);
  }

  /** False if the board is missing a lane that was just heard of. */
  private applyWakes(): boolean {
    const { board, surveyor, claimer, executor, finisher } = this.crew;
    const { suspectId } = claimer;
    if (
      suspectId !== undefined &&
      executor.buffer.size === 0 &&
      !executor.running.some(({ id }) => id === suspectId) &&
      !finisher.holds(suspectId)
    ) {
      claimer.suspectId = undefined;
      board.unblockGates();
    }
    const { wakes } = this;
    if (!wakes.concernsWorkers) return true;
    this.wakes = new Wake();
    const isKnown = board.apply(wakes);
    if (!isKnown) surveyor.ask('now');
    else if (wakes.survey) surveyor.ask('soon');
    return isKnown || performance.now() < surveyor.dueAt;
  }

  /** Ends the shift if it has reached one of its limits. */
  private room(): Room {
    const { executor, finisher } = this.crew;
    const { concurrency, maxJobs } = this.settings;
    const attempts = this.crew.attempts();
    const memory = this.memory.read();
    if (attempts >= maxJobs) this.crew.end('maxJobs');
    // A limit below what the process needs to boot must not make a supervisor restart it for ever with nothing done.
    else if (memory === 'reached' && attempts + executor.load > 0) this.crew.end('maxMemoryMb');
    if (this.isStopping || finisher.unwritten > MAX_UNWRITTEN) return NO_ROOM;
    // With nothing running, no memory is about to be freed, so one job at a time is the only way on.
    if (memory !== 'fine') return { ...NO_ROOM, free: executor.load === 0 ? 1 : 0 };
    const left = maxJobs - attempts - executor.load;
    const free = Math.max(Math.min(concurrency - executor.load, left), 0);
    return { free, ahead: (meanMs) => Math.min(executor.buffer.roomAhead(meanMs, concurrency), left - free) };
  }

  private async claim(plan: Plan): Promise<number> {
    const { board, surveyor, claimer, executor, keepalive } = this.crew;
    this.wasIdle = false;
    const workerId = await keepalive.beforeClaim();
    const claim = await claimer.claim(plan, workerId);
    if (claim.rows.length === 0) return 0;
    this.isQuiet = false;
    for (const queue of queuesOf(plan)) board.endTurn(queue);
    // Where no wake-ups come from other processes, more work is most likely just after some was found.
    surveyor.ask('soon');
    if (!(await keepalive.stillOwns(workerId, claim.arrivedAt - claim.sentAt)) || this.isStopping) {
      executor.buffer.handBack(claim);
    } else executor.accept(claim);
    return 0;
  }

  private async idle(now: number): Promise<number> {
    const { board, surveyor, executor, finisher, untilDry } = this.crew;
    const gates = board.gateOutlook();
    this.wasIdle = true;
    if (executor.load === 0 && finisher.unwritten > 0) finisher.hurry();
    if (untilDry && executor.load === 0 && finisher.unwritten === 0 && !gates.isUnfinished) {
      if (this.isQuiet) {
        this.crew.end('dry');
        return Infinity;
      }
      await this.parts.dispatchesSent();
      this.applyWakes();
      await surveyor.survey();
      board.unblockGates();
      this.isQuiet = !surveyor.madeProgress;
      return 0;
    }
    return Math.max(Math.min(surveyor.dueAt, gates.dueAt) - now, 1);
  }
}
