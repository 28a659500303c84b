import { ambient } from '../handlers/ambient.js';
import type { HandlerClass, JobName, PayloadArgument } from '../handlers/handler.js';
import {
  type JobInstance,
  type JobItem,
  type JobItems,
  type NamedItem,
  requestJob,
  requestJobs,
} from './job-request.js';
import type { Outbox } from './outbox.js';
import { PendingBatch } from './pending-batch.js';
import { PendingChain } from './pending-chain.js';
import { PendingJob, PendingJobs } from './pending-job.js';

/** What `handle` resolves to, for a handler class or a job instance. */
export type ResultOf<Target> = Target extends
  | { handle: (...args: never[]) => infer Result }
  | (abstract new (...args: never[]) => { handle: (...args: never[]) => infer Result })
  ? Awaited<Result>
  : unknown;

/** The ways to dispatch, which `QueuetyService` and `QueuetyFake` share. */
export abstract class Producer {
  /** @internal */
  protected abstract readonly outbox: Outbox;

  /**
   * Stores a job, and gives a promise of its id whose methods set the job's options.
   *
   * @example const id = await queuety.dispatch('send_email', { to }).onQueue('emails').delay('5m');
   */
  dispatch(job: JobInstance): PendingJob;
  dispatch<Target extends JobName | HandlerClass>(handler: Target, ...payload: PayloadArgument<Target>): PendingJob;
  dispatch(target: unknown, payload?: unknown): PendingJob {
    const { outbox } = this;
    return new PendingJob(outbox, () => requestJob(target, payload, outbox));
  }

  /** Stores many jobs, all or none, and gives their ids in order. */
  batch(jobs: readonly NamedItem[]): PendingJobs;
  batch<Items extends readonly JobItem[] | []>(jobs: JobItems<Items>): PendingJobs;
  batch(jobs: unknown): PendingJobs {
    return new PendingJobs(this.outbox, () => requestJobs(jobs, this.outbox, 'batch()'));
  }

  /** Builds a chain, in which each job waits until the one before it has completed. */
  chain(jobs: readonly NamedItem[]): PendingChain;
  chain<Items extends readonly JobItem[] | []>(jobs: JobItems<Items>): PendingChain;
  chain(jobs: unknown): PendingChain {
    return new PendingChain(this.outbox, () => ({ requests: requestJobs(jobs, this.outbox, 'chain()') }));
  }

  /** Builds a tracked batch, which has progress and callbacks. */
  createBatch(jobs: readonly NamedItem[]): PendingBatch;
  createBatch<Items extends readonly JobItem[] | []>(jobs: JobItems<Items>): PendingBatch;
  createBatch(jobs: unknown): PendingBatch {
    return new PendingBatch(this.outbox, () => ({
      requests: requestJobs(jobs, this.outbox, 'createBatch()'),
      allowFailures: false,
      callbacks: [],
    }));
  }

  /** Calls `handle` here and now, with no stored job and no middleware. Resolves to its result, or rejects with its error. */
  dispatchSync<Job extends JobInstance>(job: Job): Promise<ResultOf<Job>>;
  dispatchSync<Target extends JobName | HandlerClass>(
    handler: Target,
    ...payload: PayloadArgument<Target>
  ): Promise<ResultOf<Target>>;
  async dispatchSync(target: unknown, payload?: unknown): Promise<unknown> {
    const run = () => this.outbox.runInline(requestJob(target, payload, this.outbox));
    return await (ambient.apps.size > 1 ? ambient.app.run(this, run) : run());
  }
}
