import type { Telemetry } from '../job/telemetry.js';
import { priorityOf } from '../store/lanes.js';
import type { Outcome } from '../store/operations/finish.js';
import { toJob } from '../store/operations/read-jobs.js';
import { Flag } from '../store/rows.js';
import type { Attempt } from './attempt.js';
import type { WorkerParts } from './worker-parts.js';

/** Tells the listeners of `started`. The other events are the store's, since they follow a commit. */
export function reportStart({ row, route, claim }: Attempt, { events, settings }: WorkerParts): void {
  if (!events.isHeard('started') || row.flags & Flag.Hidden) return;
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
  { runMs, telemetry }: { runMs: number; telemetry: Telemetry },
): void {
  const isDone = attempt.commit === 'done';
  attempt.endSpan?.(outcome?.kind === 'failed' ? outcome.thrown : isDone ? undefined : attempt.stop?.error);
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
