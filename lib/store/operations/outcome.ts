import type { ErrorRecord } from '../../job/error-record.js';
import type { Rule } from '../../job/limits.js';
import type { Tied } from './end.js';

// How an attempt ended, as a worker tells the store.

interface OutcomeBase {
  id: number;
  /** The token of the claim. The outcome changes nothing unless the job still has it. */
  claim: number;
  progress?: string | null;
  runMs?: number;
  waitMs?: number;
}

/** Its ties are as its claim gave them. */
export interface Completed extends OutcomeBase, Tied {
  kind: 'completed';
  handler: string;
  limits: string | null;
  result: string | null;
}

export interface Failed extends OutcomeBase {
  kind: 'failed' | 'lost';
  error: ErrorRecord;
  /** For this process's listeners. */
  thrown?: Error;
  /** `null` buries the job whatever attempts it has left. */
  retryInMs: number | null;
  hasFailedHook: boolean;
  /** `failures` rules that this attempt counts against. */
  against?: Rule[];
}

/** The attempt is given back. */
export interface Released extends OutcomeBase {
  kind: 'released';
  snoozeMs?: number;
  /** A rule to wait for from now on. */
  rule?: Rule;
  /** The handler never began, so the job's start does not count against its rates. */
  unstarted?: boolean;
}

/** The handler stopped because the job was cancelled or deleted. The row says which. */
export interface Stopped extends OutcomeBase {
  kind: 'stopped';
}

export type Outcome = Completed | Failed | Released | Stopped;
