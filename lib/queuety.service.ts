import { Inject, Injectable } from '@nestjs/common';
import type { Outbox } from './dispatch/outbox.js';
import { Producer } from './dispatch/producer.js';
import type { HandlerClass, HandlerConfig, HandlerFunction, HandlerRef, PayloadOf } from './handlers/handler.js';
import { parseMinutes } from './inspect/inspector.js';
import { filterParsers, type JobFilter, type Page, parseQuery } from './inspect/job-filter.js';
import { type Duration, parseDuration, parsePositiveDuration } from './job/duration.js';
import { errorLine } from './job/error-record.js';
import { QueuetyError } from './job/errors.js';
import { oneOf, parseId, parseName, parseObject } from './job/input.js';
import { type Batch, FINISHED_STATUSES, type FinishedStatus, type Job } from './job/job.js';
import type { HandlerMetrics, Health, Stats, WorkerInfo } from './job/reports.js';
import type { Schedule, ScheduleOptions } from './job/schedule.js';
import { RUNTIME, type Runtime } from './runtime.js';
import { prune, recover } from './store/housekeeping.js';
import { findBatch } from './store/operations/batches.js';
import { listJobs } from './store/operations/list-jobs.js';
import { isPaused, setPaused } from './store/operations/pauses.js';
import { readClock } from './store/operations/prune.js';
import { findJobs } from './store/operations/read-jobs.js';
import { retryJobs } from './store/operations/retry.js';
import { deleteSchedule, listSchedules } from './store/operations/schedules.js';
import { cancelJobs, deleteJobs } from './store/operations/stop-jobs.js';
import { readMetrics, readStats } from './store/operations/tallies.js';
import { listWorkers, readWorkers } from './store/operations/workers.js';
import type { Store } from './store/store.js';

const HEALTH_DEADLINE_MS = 2_000;

const jobId = (id: unknown) => parseId(id, 'The job id');
const queueName = (queue: unknown) => parseName(queue, 'The queue');

/** Dispatches, inspects and manages jobs. Everything here holds across all processes that share the tables. */
@Injectable()
export class QueuetyService extends Producer {
  private readonly runtime: Runtime;

  /** @internal */
  constructor(@Inject(RUNTIME) runtime: unknown) {
    super();
    this.runtime = runtime as Runtime;
  }

  /** @internal */
  protected get outbox(): Outbox {
    return this.runtime.parts.dispatcher;
  }

  private get store(): Store {
    return this.runtime.parts.store;
  }

  /** Adds a handler by hand: a class, which gets its dependencies injected, or a function. */
  register<const Name extends string, Payload = PayloadOf<Name>>(
    name: Name,
    handler: HandlerFunction<Payload> | HandlerClass,
    config?: HandlerConfig<Payload>,
  ): void {
    this.runtime.registry.register(name, handler, config);
  }

  /** The job, or `null` if it does not exist or has been pruned. */
  async find<Payload = unknown>(id: number): Promise<Job<Payload> | null> {
    const ids = [jobId(id)];
    return ((await this.store.read((db) => findJobs(db, ids)))[0] as Job<Payload> | undefined) ?? null;
  }

  /** Jobs that match, newest first. For the next page, pass the last id as `before`. */
  async list(filter?: JobFilter & Page): Promise<Job[]> {
    const query = parseQuery(filter, this.runtime.registry);
    return this.store.read((db) => listJobs(db, query));
  }

  /** Exact counts of the stored jobs, in one queue or in all. */
  async stats(queue?: string): Promise<Stats> {
    const name = queue === undefined ? undefined : queueName(queue);
    return this.store.read((db) => readStats(db, name));
  }

  /** Waits for the job to complete, wherever it runs. Rejects if it is buried or cancelled, or once `timeout` has passed. */
  async result<T = unknown>(id: number, options?: { timeout?: Duration }): Promise<T> {
    const { timeout } = parseObject(options, { timeout: parsePositiveDuration }, 'the options of result()');
    return (await this.runtime.parts.results.wait(jobId(id), timeout)) as T;
  }

  /**
   * Makes a buried, cancelled or pending job due now. Its `attempts` are kept, so a buried job gets one more run.
   * Gives false for a job that is running, completed or missing.
   */
  async retry(id: number): Promise<boolean> {
    const ids = [jobId(id)];
    const {
      retried,
      refused: [refusal],
    } = await this.store.write((db) => retryJobs(db, ids));
    if (refusal)
      throw new QueuetyError(
        `Job ${refusal.id} is unique, and job ${refusal.holder} now holds its key. Wait for that job to end, or cancel it.`,
      );
    return retried > 0;
  }

  /** Retries buried jobs, except unique ones whose key a newer job holds. Gives the count. */
  async retryBuried(filter?: { queue?: string; handler?: HandlerRef }): Promise<number> {
    const { queue, handler } = filterParsers(this.runtime.registry);
    return this.runtime.parts.inspector.retryAll({
      ...parseObject(filter, { queue, handler }, 'the filter of retryBuried()'),
      status: 'buried',
    });
  }

  /** Cancels a pending job at once, and a running one when its handler has stopped. Gives false if it had ended or is missing. */
  async cancel(id: number): Promise<boolean> {
    const ids = [jobId(id)];
    return (await this.store.write((db) => cancelJobs(db, ids))) > 0;
  }

  /** Deletes a job in any status. A running job's signal fires. Gives false if it is missing. */
  async delete(id: number): Promise<boolean> {
    const ids = [jobId(id)];
    return (await this.store.write((db) => deleteJobs(db, ids))) > 0;
  }

  /** Recovers now the jobs of workers whose lease has lapsed, as workers do in the background. Gives the count. */
  async recover(): Promise<number> {
    const expired = await this.store.read((db) => readWorkers(db, 'expired'));
    return recover(
      (task) => this.store.write(task),
      expired.filter(({ id }) => !this.runtime.worker.isLocal(id)),
    );
  }

  /**
   * Removes finished jobs now, and gives the count. With no options, those that are past the module's `retention`.
   * `status` alone removes all jobs in it. `olderThan` alone covers completed and cancelled jobs, never buried ones.
   */
  async purge(options?: { olderThan?: Duration; status?: FinishedStatus }): Promise<number> {
    const { olderThan, status } = parseObject(
      options,
      { olderThan: parseDuration, status: oneOf(FINISHED_STATUSES) },
      'the options of purge()',
    );
    const byAge =
      olderThan === undefined ? this.runtime.settings.retention : { completed: olderThan, cancelled: olderThan };
    return prune((task) => this.store.write(task), status ? { [status]: olderThan ?? 0 } : byAge);
  }

  /** Stops all workers from claiming the queue's jobs. Running jobs go on, and dispatch still works. */
  async pause(queue: string): Promise<void> {
    const name = queueName(queue);
    await this.store.write((db) => setPaused(db, name, true));
  }

  /** Lets workers claim a paused queue's jobs again. */
  async resume(queue: string): Promise<void> {
    const name = queueName(queue);
    await this.store.write((db) => setPaused(db, name, false));
  }

  /** Whether the queue is paused. */
  async isPaused(queue: string): Promise<boolean> {
    const name = queueName(queue);
    return this.store.read((db) => isPaused(db, name));
  }

  /** The tracked batch, or `null`. */
  async findBatch(id: number): Promise<Batch | null> {
    const batchId = parseId(id, 'The batch id');
    return this.store.read((db) => findBatch(db, batchId));
  }

  /** Cancels the members of a tracked batch that have not ended. Gives the count. */
  async cancelBatch(id: number): Promise<number> {
    return this.runtime.parts.inspector.cancelAll({ batchId: parseId(id, 'The batch id') });
  }

  /** Makes or changes a schedule, which lasts until `unschedule()`. */
  async schedule(name: string, options: ScheduleOptions & { handler: HandlerRef }): Promise<void> {
    await this.runtime.parts.scheduler.schedule(name, options);
  }

  /** Removes a schedule. Jobs that it has made stay. Gives false if there is none of that name. */
  async unschedule(name: string): Promise<boolean> {
    const stored = parseName(name, 'The name of a schedule');
    return this.store.write((db) => deleteSchedule(db, stored));
  }

  /** All stored schedules, by name. */
  async schedules(): Promise<Schedule[]> {
    return this.store.read(listSchedules);
  }

  /** The workers whose lease has not lapsed. */
  async workers(): Promise<WorkerInfo[]> {
    return this.store.read(listWorkers);
  }

  /** For each handler, the attempts that ended in the last `minutes`: 60 by default, and at most 1,440. */
  async metrics(options?: { minutes?: number }): Promise<HandlerMetrics[]> {
    const { minutes = 60 } = parseObject(options, { minutes: parseMinutes }, 'the options of metrics()');
    return this.store.read((db) => readMetrics(db, minutes));
  }

  /** For a probe or a Terminus indicator. Answers within about 2 s, and never rejects. */
  async health(): Promise<Health> {
    const probe = async () =>
      this.store.run(readClock, { purpose: 'read', deadlineMs: HEALTH_DEADLINE_MS, patienceMs: 0 });
    const outage = await probe().then(() => undefined, errorLine);
    const { isRunning, trouble } = this.runtime.worker.state;
    const error = outage ?? trouble ?? null;
    return {
      healthy: error === null,
      database: outage ? 'down' : 'up',
      worker: !isRunning ? 'stopped' : trouble ? 'failing' : 'running',
      error,
    };
  }
}
