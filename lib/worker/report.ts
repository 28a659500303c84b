import { priorityOf } from '../store/lanes.js';
import type { Outcome } from '../store/operations/outcome.js';
import { toJob } from '../store/operations/read-jobs.js';
import { Flag } from '../store/rows.js';
import type { Attempt } from './attempt.js';
import type { WorkerParts } from './worker-parts.js';

/** Tells the listeners of `started`. The other events are the store's, since they follow a commit. */
export function reportStart(attempt: Attempt, { events, settings }: WorkerParts): void {
  const { row, route, claim } = attempt;
  if (!events.isHeard('started') || row.flags & Flag.Hidden || attempt.isAnnounced) return;
  attempt.isAnnounced = true;
  const running = {
    claim,
    blockers: 0,
    status: null,
    finished_at: null,
    result: null,
    now: row.started_at,
  };
  events.emit('started', {
    job: toJob(
      { ...row, ...running, queue: route.queue, handler: route.handler, priority: priorityOf(row.lane) },
      settings,
    ),
  });
}

export function reportEnd(
  attempt: Attempt,
  outcome: Outcome | null,
  { runMs, parts }: { runMs: number; parts: WorkerParts },
): void {
  const isDone = attempt.commit === 'done';
  attempt.endSpan?.(outcome?.kind === 'failed' ? outcome.thrown : isDone ? undefined : attempt.stop?.error);
  // Middleware has only sent the job to wait for a limit.
  if (outcome?.kind === 'released' && outcome.rule) return;
  // It may have ended before it reached its handler.
  reportStart(attempt, parts);
  const { telemetry } = parts;
  if (!telemetry.observe || attempt.route.registration.isHook) return;
  const { handler, queue } = attempt.route;
  telemetry.observe({
    handler,
    queue,
    outcome: outcome?.kind ?? (isDone ? 'completed' : 'lost'),
    runMs,
    waitMs: attempt.waitMs,
  });
}
