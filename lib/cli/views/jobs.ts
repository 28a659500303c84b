import { inspect } from 'node:util';
import type { AttemptError, Job } from '../../job/job.js';
import { Priority } from '../../job/priority.js';
import type { LimitInUse } from '../../job/reports.js';
import { elapsed, moment, relative, shorten, timestamp } from '../terminal/format.js';
import { type Cell, table } from '../terminal/table.js';

const LABEL_CHARS = 12;

export function showJobs(jobs: Job[], { isFullPage }: { isFullPage: boolean }): string {
  if (jobs.length === 0) return 'No jobs match.';
  const rows = table(jobs, [
    ['id', (job) => job.id, 'right'],
    ['handler', (job) => job.handler],
    ['queue', (job) => job.queue],
    ['status', (job) => job.status],
    ['attempts', (job) => `${job.attempts}/${job.maxAttempts}`, 'right'],
    ['created', (job) => relative(job.createdAt)],
    ['note', note],
  ]);
  return isFullPage ? `${rows}\n\nFor older jobs, add --before ${jobs.at(-1)!.id}` : rows;
}

function note(job: Job): string {
  const last = job.status === 'completed' ? undefined : job.errors.at(-1);
  const error = last && shorten(`${last.name}: ${last.message.split('\n')[0]}`, 60);
  return [waitOf(job), error].filter(Boolean).join('; ');
}

function waitOf({ waitingFor, availableAt, dependsOn }: Job): string | null {
  switch (waitingFor) {
    case 'delay':
      return `delayed, due ${relative(availableAt)}`;
    case 'retry':
      return `retry ${relative(availableAt)}`;
    case 'dependency':
      return shorten(`after ${dependsOn.join(', ')}`, 40);
    case 'limit':
      return 'held by a limit';
    default:
      return null;
  }
}

/** What else may keep a pending job from starting. */
export interface Obstacles {
  isPaused: boolean;
  isUnhandled: boolean;
  limits: LimitInUse[];
}

export function showJob(job: Job, obstacles?: Obstacles): string {
  const waits = [
    waitOf(job),
    obstacles?.isPaused && 'its queue is paused',
    obstacles?.isUnhandled && 'no live worker has its handler',
  ];
  const fields: [string, Cell][] = [
    ['Job', job.id],
    ['Handler', job.handler],
    ['Queue', job.queue],
    ['Priority', Object.entries(Priority).find(([, level]) => level === job.priority)?.[0]],
    ['Status', job.status],
    ['Waiting', waits.filter(Boolean).join('; ') || null],
    ['Limits', obstacles?.limits.map(showLimit).join('\n') || null],
    ['Attempts', `${job.attempts} of ${job.maxAttempts}`],
    ['Created', moment(job.createdAt)],
    ['Available', moment(job.availableAt)],
    ['Started', moment(job.startedAt)],
    ['Finished', moment(job.finishedAt)],
    ['Depends on', job.dependsOn.join(', ') || null],
    ['Batch', job.batchId],
    ['Payload', job.payload === undefined ? null : showValue(job.payload)],
    ['Progress', job.progress === null ? null : showValue(job.progress)],
    ['Result', job.result === null ? null : showValue(job.result)],
  ];
  const lines = fields.flatMap(([label, value]) =>
    value === null ? [] : label.padEnd(LABEL_CHARS) + indent(String(value), LABEL_CHARS).trimStart(),
  );
  return [lines.join('\n'), ...job.errors.map(showError)].join('\n\n');
}

function showLimit({ kind, key, used, max, windowMs }: LimitInUse): string {
  return `${kind} of ${key}: ${used}${max === null ? '' : ` of ${max}`} used${windowMs ? ` in ${elapsed(windowMs)}` : ''}`;
}

function showValue(value: unknown): string {
  return inspect(value, { depth: null, maxArrayLength: 1_000, breakLength: 100 });
}

function showError({ attempt, at, name, message, stack }: AttemptError): string {
  const text = stack?.includes(message) ? stack : [`${name}: ${message}`, stack].filter(Boolean).join('\n');
  return `Attempt ${attempt} failed at ${timestamp(at)}\n${indent(text, 2)}`;
}

/** Stored text never starts a line, so it cannot pass for one of the command's own. */
function indent(text: string, spaces: number): string {
  return text.replace(/(^|\n)/g, `$1${' '.repeat(spaces)}`);
}
