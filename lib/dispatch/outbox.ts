import type { EntityManager } from 'typeorm';
import type { Batch } from '../job/job.js';
import type { CallbackName } from '../store/operations/batches.js';
import type { AppTransaction } from '../store/transaction-tracker.js';
import type { JobRequest, RequestRules } from './job-request.js';

/** Where a dispatch was made. */
export interface Origin {
  /** The transaction to join. */
  transaction?: AppTransaction;
  /** The encoded value of `context.capture()`, and of the part that `unique()` compares. */
  context?: string;
  scope?: string;
}

export interface BatchSpec {
  name?: string;
  queue?: string;
  allowFailures: boolean;
  callbacks: { on: CallbackName; type: unknown; payload: string | null }[];
}

/** What the builders send their jobs to: the database, or a fake. */
export interface Outbox extends RequestRules {
  /** Reads the ambient transaction and context. */
  origin(): Origin;
  /** The transaction that `.using(manager)` means. */
  transactionOf(manager: EntityManager | null): AppTransaction | undefined;
  sendOne(request: JobRequest, origin: Origin): Promise<number>;
  sendMany(requests: JobRequest[], origin: Origin): Promise<number[]>;
  sendChain(requests: JobRequest[], onBuried: unknown, origin: Origin): Promise<number>;
  sendBatch(requests: JobRequest[], spec: BatchSpec, origin: Origin): Promise<Batch>;
  runInline(request: JobRequest): Promise<unknown>;
}
