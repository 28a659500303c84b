import type { JobRequest, UniqueOptions } from '../dispatch/job-request.js';
import type { BatchSpec, Origin, Outbox } from '../dispatch/outbox.js';
import { declarationOf } from '../handlers/decorators.js';
import { nameOf } from '../handlers/registry.js';
import { checkPayload } from '../handlers/settings.js';
import { QueuetyError } from '../job/errors.js';
import type { Batch } from '../job/job.js';
import { DEFAULT_QUEUE } from '../job/limits.js';
import { decode, DEFAULT_MAX_PAYLOAD_BYTES } from '../job/payload.js';
import { Priority } from '../job/priority.js';

/** A job that a `QueuetyFake` was given. */
export interface DispatchedJob<Payload = unknown> {
  id: number;
  handler: string;
  /** As a worker would get it. For a job class, its own properties. */
  payload: Payload;
  /** What the dispatch or the class said, or else the default. A handler that was given by name is not looked up. */
  queue: string;
  priority: Priority;
  /** In seconds, or the `Date` that was given. */
  delay?: number | Date;
  maxAttempts?: number;
  unique?: UniqueOptions;
  after?: number[];
  /** It was given to `dispatchSync`, and has not been run. */
  sync: boolean;
}

/** A tracked batch that a `QueuetyFake` was given. */
export interface DispatchedBatch {
  name: string | null;
  allowFailures: boolean;
  jobs: DispatchedJob[];
}

/** Records what the real outbox would store. */
export class FakeOutbox implements Outbox {
  readonly maxPayloadBytes = DEFAULT_MAX_PAYLOAD_BYTES;
  readonly nameOf = nameOf;
  jobs: DispatchedJob[] = [];
  chains: DispatchedJob[][] = [];
  batches: DispatchedBatch[] = [];
  private lastId = 0;

  origin(): Origin {
    return {};
  }

  transactionOf(): undefined {
    return undefined;
  }

  async sendOne(request: JobRequest): Promise<number> {
    return (await this.record([request]))[0]!.id;
  }

  async sendMany(requests: JobRequest[]): Promise<number[]> {
    return (await this.record(requests)).map((job) => job.id);
  }

  async sendChain(requests: JobRequest[]): Promise<number> {
    const jobs = await this.record(requests);
    this.chains.push(jobs);
    return jobs[0]!.id;
  }

  async sendBatch(requests: JobRequest[], { name, allowFailures }: BatchSpec): Promise<Batch> {
    const jobs = await this.record(requests);
    const id = this.batches.push({ name: name ?? null, allowFailures, jobs });
    const [total, createdAt] = [jobs.length, new Date()];
    const ended = total === 0 ? { progress: 100, finishedAt: createdAt } : { progress: 0, finishedAt: null };
    return {
      id,
      name: name ?? null,
      total,
      pending: total,
      completed: 0,
      failed: 0,
      cancelled: 0,
      createdAt,
      ...ended,
    };
  }

  async runInline(request: JobRequest): Promise<undefined> {
    await this.record([request], true);
  }

  private async record(requests: JobRequest[], sync = false): Promise<DispatchedJob[]> {
    const settingsOf = ({ instance, type }: JobRequest) => instance?.settings ?? declarationOf(type)?.settings ?? {};
    for (const request of requests) {
      const { schema } = settingsOf(request);
      if (schema)
        await checkPayload(schema, decode(request.payload), { handler: request.handler, ErrorType: QueuetyError });
    }
    const jobs = requests.map((request): DispatchedJob => {
      const { handler, told, instance } = request;
      const { queue = DEFAULT_QUEUE, priority = Priority.Low, maxAttempts } = settingsOf(request);
      return {
        id: ++this.lastId,
        handler,
        payload: decode(request.payload),
        queue: told.queue ?? queue,
        priority: told.priority ?? priority,
        delay: told.delay && ('forMs' in told.delay ? told.delay.forMs / 1000 : new Date(told.delay.untilMs)),
        maxAttempts: instance?.tries ?? told.maxAttempts ?? maxAttempts,
        unique: told.unique || undefined,
        after: told.after,
        sync,
      };
    });
    this.jobs = this.jobs.concat(jobs);
    return jobs;
  }
}
