import { QueuetyError } from './errors.js';
import type { JobContext } from './job-context.js';
import type { Rule } from './limits.js';

export const CONTROLS = Symbol.for('queuety.attemptControls');

/** What the built-in middleware may ask of the worker, beyond the `JobContext`. */
export interface AttemptControls {
  /** Returns if the job was admitted under the rule. Otherwise throws, and the job waits for it with no attempt spent. */
  requireRule(rule: Rule): void;
  /** Moves the deadline to at most `timeoutMs` from now. Gives a function that moves it back. */
  limitTime(timeoutMs: number): () => void;
}

export function controlsOf(job: JobContext): AttemptControls {
  const controls = (job as { [CONTROLS]?: AttemptControls })[CONTROLS];
  if (controls) return controls;
  throw new QueuetyError('Built-in middleware needs the JobContext that the worker made. Pass it on unchanged.');
}
