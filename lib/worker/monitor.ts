import { recover, type Runner } from '../store/housekeeping.js';
import { checkClaims, findClaims, readWorkers, type WorkerRow, WorkerState } from '../store/operations/workers.js';
import type { Claimer } from './claimer.js';
import { stopError } from './commit.js';
import type { Duties } from './duties.js';
import type { Executor } from './executor.js';
import type { Finisher } from './finisher.js';
import type { Keepalive } from './keepalive.js';
import { Loop } from './loop.js';
import { logger } from './worker-parts.js';

const MAX_GAP_MS = 5_000;
/** How long after a claim has failed its statement may still be on its way to a commit. */
const DOUBT_MS = 60_000;

export interface MonitorParts {
  duties: Duties;
  executor: Executor;
  finisher: Finisher;
  claimer: Claimer;
  keepalive: Keepalive;
  /** Whether a worker of this app has the lease. */
  isLocal: (workerId: number) => boolean;
}

/** Squares what workers believe with the database: cancelled and lost attempts, claims with no reply, lost workers. */
export class Monitor extends Loop {
  /** Expired workers were seen, and it is too early to tell whether they are lost. */
  isUndecided = false;
  private readonly work: Runner;

  constructor(private readonly crew: MonitorParts) {
    super();
    this.work = crew.duties.runner('check on its jobs', crew.keepalive.lease.deadlineMs);
  }

  async pass(): Promise<number> {
    await this.checkRunning();
    await this.settleDoubts();
    await this.recoverOthers();
    return MAX_GAP_MS;
  }

  /** Hands back whatever the claims with no reply took. */
  async settleDoubts(): Promise<void> {
    const { claimer, finisher, duties } = this.crew;
    if (claimer.doubtful.size === 0) return;
    const startedAt = performance.now();
    const orphans = await duties.runner('check on its jobs')((db) => findClaims(db, [...claimer.doubtful.keys()]));
    for (const { id, claim } of orphans) finisher.add({ kind: 'released', id, claim, unstarted: true });
    for (const [token, failedAt] of claimer.doubtful)
      if (startedAt - failedAt > DOUBT_MS) claimer.doubtful.delete(token);
  }

  async recoverOthers(): Promise<void> {
    const { keepalive, duties, isLocal } = this.crew;
    const expired = (await this.work((db) => readWorkers(db, 'expired'))).filter(({ id }) => !isLocal(id));
    const isLost = (worker: WorkerRow) =>
      keepalive.mayJudgeOthers || worker.state !== WorkerState.Live || worker.expires_at === 0;
    const lost = expired.filter(isLost);
    const count = await recover(duties.runner("recover a lost worker's jobs"), lost);
    this.isUndecided = lost.length < expired.length;
    if (count > 0)
      logger.warn(`Recovered ${count} ${count === 1 ? 'job' : 'jobs'} from a worker that stopped renewing its lease.`);
  }

  private async checkRunning(): Promise<void> {
    const { executor } = this.crew;
    const running = executor.running.filter((attempt) => !attempt.stop);
    if (running.length === 0) return;
    const trouble = await this.work((db) => checkClaims(db, running));
    for (const attempt of running) {
      // A job that its own `commit` has just completed is no longer in the live table either.
      if (!trouble.has(attempt) || attempt.commit === 'completing' || attempt.commit === 'done') continue;
      const kind = trouble.get(attempt) === 'stop' ? 'cancel' : 'lost';
      executor.abort(attempt, kind, stopError(kind));
    }
  }
}
