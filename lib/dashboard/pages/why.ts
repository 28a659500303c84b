import type { Job } from '../../job/job.js';
import { when } from '../view/format.js';
import { type Content, html } from '../view/html.js';
import { notice } from '../view/parts.js';
import type { Visit } from '../visit.js';

/** Everything that keeps the job from running, and what would end each wait. */
export async function explain({ queuety, link }: Visit, job: Job): Promise<Content> {
  const { status, queue, handler } = job;
  if (status === 'buried') return notice('buried', 'This job is buried', 'It will not run again unless it is retried.');
  if (status !== 'pending') return false;

  const [isPaused, workers] = await Promise.all([queuety.isPaused(queue), queuety.workers()]);
  const able = workers.filter(({ handlers }) => handlers.includes(handler));
  const isServed = able.some(({ queues }) => queues?.includes(queue) ?? true);
  const reasons = [
    ownWait(job),
    isPaused &&
      notice(
        'warning',
        'Its queue is paused',
        html`No worker takes it until <a href="${link('jobs', { queue })}">${queue}</a> is resumed.`,
      ),
    able.length === 0 &&
      notice('warning', 'No live worker has its handler', html`Start a worker that has <code>${handler}</code>.`),
    able.length > 0 &&
      !isServed &&
      notice(
        'warning',
        'No worker with its handler serves its queue',
        html`Add <code>${queue}</code> to a worker's queues.`,
      ),
  ].filter(Boolean);
  return reasons.length > 0
    ? reasons
    : notice('accent', 'Waiting for a free worker', 'It is due, and starts in its turn.');
}

function ownWait({ waitingFor, availableAt, attempts }: Job): Content {
  switch (waitingFor) {
    case 'delay':
      return notice(
        'accent',
        'Waiting for its time',
        html`It was delayed or snoozed, and is due ${when(availableAt)}.`,
      );
    case 'retry':
      return notice(
        'accent',
        'Waiting to retry',
        html`Attempt ${attempts} failed. The next is due ${when(availableAt)}.`,
      );
    case 'dependency':
      return notice(
        'accent',
        'Waiting for other jobs',
        'It starts when all that it depends on have completed. A buried one must be retried first.',
      );
    case 'limit':
      return notice(
        'accent',
        'Waiting for a limit',
        'It starts when each of its limits has room. The wait spends no attempt.',
      );
    case null:
      return false;
  }
}
