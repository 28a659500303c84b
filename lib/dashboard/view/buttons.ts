import type { Job } from '../../job/job.js';
import type { QueueInfo } from '../../job/reports.js';
import { describeFilter, type Filter } from '../filter.js';
import type { Visit } from '../visit.js';
import { type Content, html } from './html.js';
import { icon, type IconName } from './icons.js';

interface Button {
  icon: IconName;
  label: string;
  /** The label with its object, which is the question if the button asks first. */
  name: string;
  post: string;
  /** Makes the button ask first. */
  consequence?: string;
  /** Where to go once it is done. */
  next?: string;
}

const CANCELLING = 'A running handler is told to stop, and jobs that depend on a cancelled job are cancelled too.';
const DELETING = 'The payload, result and errors go too, and waiting dependants are cancelled. This cannot be undone.';

function button({ readOnly }: Visit, { icon: name, label, name: fullName, post, consequence, next }: Button): Content {
  if (readOnly) return false;
  return html`<button class="button ${name}" data-key="${post}" data-post="${post}" data-consequence="${consequence}" data-next="${next}" title="${fullName}" aria-label="${fullName}">${icon(name)}<span>${label}</span></button>`;
}

/** What can be done to the job in its status. */
export function jobButtons(visit: Visit, { id, status, waitingFor }: Job, afterDelete?: string): Content {
  const make = (action: 'retry' | 'cancel' | 'delete', label: string, more?: Partial<Button>) =>
    button(visit, {
      icon: action,
      label,
      name: `${label} job ${id}`,
      post: visit.link(`jobs/${id}/${action}`),
      ...more,
    });
  return [
    (status === 'buried' || status === 'cancelled') && make('retry', 'Retry'),
    (waitingFor === 'delay' || waitingFor === 'retry') &&
      make('retry', 'Run now', { icon: 'resume', name: `Run now: job ${id}` }),
    (status === 'pending' || status === 'processing') && make('cancel', 'Cancel', { consequence: CANCELLING }),
    make('delete', 'Delete', { consequence: DELETING, next: afterDelete }),
  ];
}

/** What can be done to all the jobs that match. Nothing is offered for the unfiltered list. */
export function filterButtons(visit: Visit, filter: Filter): Content {
  if (Object.keys(filter).length === 0) return false;
  const { status } = filter;
  const make = (action: 'retry' | 'cancel' | 'delete', verb: string, consequence: string) =>
    button(visit, {
      icon: verb === 'Run' ? 'resume' : action,
      label: `${verb} all`,
      name: `${verb} all matching jobs`,
      post: visit.link(`jobs/${action}`, filter),
      consequence: `This applies to ${describeFilter(filter)}, on all pages. ${consequence}`,
    });
  return [
    (status === 'buried' || status === 'cancelled') && make('retry', 'Retry', 'Each gets at least one more run.'),
    status === 'pending' && make('retry', 'Run', 'Delays and backoff are skipped; limits and dependencies still hold.'),
    (!status || status === 'pending' || status === 'processing') && make('cancel', 'Cancel', CANCELLING),
    make('delete', 'Delete', DELETING),
  ];
}

export function pauseButton(visit: Visit, { name: queue, paused }: QueueInfo, suffix = ''): Content {
  const [action, label] = paused ? (['resume', 'Resume'] as const) : (['pause', 'Pause'] as const);
  const post = visit.link(`queues/${action}`, { queue });
  return button(visit, { icon: action, label: label + suffix, name: `${label} queue ${queue}`, post });
}
