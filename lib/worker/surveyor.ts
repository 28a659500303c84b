import { applySettings, readsPayload } from '../handlers/settings.js';
import { recordError } from '../job/error-record.js';
import type { Runner } from '../store/housekeeping.js';
import { checkEdges } from '../store/operations/check-edges.js';
import { RESOLVE_PAGE, resolveJobs, type Resolver } from '../store/operations/resolve.js';
import { tickSchedules } from '../store/operations/schedules.js';
import { type Hurry, promoteJobs, type Survey, surveyLanes } from '../store/operations/survey.js';
import type { Task } from '../store/store.js';
import type { Duties } from './duties.js';
import type { LaneBoard } from './lane-board.js';
import type { Route } from './route.js';
import type { WorkerParts } from './worker-parts.js';

/** How stale the board may be while there is work, unless surveys are so costly that they would take over. */
const MIN_GAP_MS = 25;
const GAP_PER_COST = 25;

/** Keeps the board up to date, and does the chores that make jobs claimable. Each chore is one bounded page. */
export class Surveyor {
  /** Whether the last survey's chores changed anything, so that another may find more. */
  madeProgress = false;
  /** The last `resolve` filled a page, so there is a backlog of such jobs. */
  isBehind = false;
  private surveyedAt = -Infinity;
  private gapMs = MIN_GAP_MS;
  private choreAt = Infinity;
  private urgency: 'none' | 'soon' | 'now' = 'now';
  private readonly look: Runner;

  constructor(
    private readonly parts: WorkerParts,
    private readonly board: LaneBoard,
    private readonly duties: Duties,
    private readonly settings: { pollMs: number; deadlineMs: number; hurry?: () => Hurry },
  ) {
    this.look = duties.runner('look for jobs', settings.deadlineMs);
  }

  get dueAt(): number {
    const waitMs = { none: this.settings.pollMs, soon: this.gapMs, now: 0 }[this.urgency];
    return Math.min(this.surveyedAt + waitMs, this.choreAt);
  }

  isStale(now: number): boolean {
    return now >= this.surveyedAt + this.gapMs;
  }

  ask(urgency: 'soon' | 'now'): void {
    if (this.urgency !== 'now') this.urgency = this.gapMs > 4 * MIN_GAP_MS ? 'soon' : urgency;
  }

  async survey(): Promise<void> {
    const startedAt = performance.now();
    const schedules = this.parts.scheduler.declared();
    const survey = await this.look((db) => surveyLanes(db, { mayServe: this.board.mayServe, schedules }));
    this.surveyedAt = performance.now();
    this.gapMs = Math.min(Math.max((this.surveyedAt - startedAt) * GAP_PER_COST, MIN_GAP_MS), this.settings.pollMs);
    this.urgency = 'none';
    this.board.replace(survey);
    this.madeProgress = (await this.doChores(survey, schedules)) > 0;

    // Something due that was not done is locked by another worker, which may yet fail to do it.
    const waits = [survey.delayedInMs, survey.tickInMs, survey.hasUncheckedEdges ? 0 : null].map((inMs) =>
      inMs === null ? Infinity : inMs > 0 ? inMs : this.madeProgress ? 0 : 4 * MIN_GAP_MS,
    );
    this.choreAt = this.surveyedAt + Math.min(...waits);
  }

  /** Applies handlers' config to a page of each lane that needs it. Gives whether any job was moved. */
  async resolve(): Promise<boolean> {
    let moved = 0;
    for (const route of [...this.board.unresolved.values()]) {
      const count = await this.chore("apply a handler's config", (db) =>
        resolveJobs(db, route, this.resolverOf(route)),
      );
      if (count === 0) this.board.unresolved.delete(route.lane);
      moved += count;
    }
    this.isBehind = moved >= RESOLVE_PAGE;
    return moved > 0;
  }

  private async doChores({ delayedInMs, tickInMs, hasUncheckedEdges }: Survey, schedules: string[]): Promise<number> {
    const { hurry } = this.settings;
    let done = 0;
    if (hasUncheckedEdges) done += await this.chore('check dependencies', checkEdges);
    if (tickInMs !== null && tickInMs <= 0)
      done += await this.chore('fire schedules', (db) => tickSchedules(db, schedules, this.parts.scheduler.plan));
    if (delayedInMs !== null && delayedInMs <= 0)
      done += await this.chore('make delayed jobs due', (db) => promoteJobs(db));
    if (delayedInMs !== null && hurry)
      done += await this.chore('make delayed jobs due', (db) => promoteJobs(db, hurry()));
    return done;
  }

  /** One that fails has been logged, and must not keep the worker from claiming. */
  private chore(duty: string, task: Task<number>): Promise<number> {
    return this.duties
      .runner(
        duty,
        this.settings.deadlineMs,
      )(task)
      .catch(() => 0);
  }

  private resolverOf({ registration }: Route): Resolver {
    return {
      needsPayload: !!registration.complete || readsPayload(registration.settings),
      hasFailedHook: registration.hasFailedHook,
      resolve: (job) => {
        try {
          const completed = job.isUnconfigured ? registration.complete?.(job) : undefined;
          return { ...applySettings(completed ?? job, registration, this.parts.settings), completed };
        } catch (error) {
          return { error: recordError(error) };
        }
      },
    };
  }
}
