import type { Registry } from '../handlers/registry.js';
import { parseObject, type Parser, parseWhole } from '../job/input.js';
import type { Batch, Job } from '../job/job.js';
import type { LimitInUse, MinuteMetrics, QueueInfo, Stats } from '../job/reports.js';
import { listBatches } from '../store/operations/batches.js';
import { type JobQuery, listIds, listJobs } from '../store/operations/list-jobs.js';
import { readRules } from '../store/operations/read-jobs.js';
import { retryJobs } from '../store/operations/retry.js';
import { cancelJobs, deleteJobs } from '../store/operations/stop-jobs.js';
import { METRICS_MINUTES, readOverview, readTimeline } from '../store/operations/tallies.js';
import { listUsage } from '../store/operations/usage.js';
import { MAX_ROWS } from '../store/scope.js';
import type { Store, Task } from '../store/store.js';
import { DEFAULT_LIMIT, filterParsers, type JobFilter, type Page, PAGE_PARSERS, parseQuery } from './job-filter.js';

export const parseMinutes: Parser<number> = (value, label) => parseWhole(value, label, [1, METRICS_MINUTES]);

/** The wider views and bulk changes behind the dashboard, the command and the service. */
export class Inspector {
  constructor(
    private readonly store: Store,
    private readonly registry: Registry,
  ) {}

  /** The totals, and each queue that has jobs or is paused. */
  overview(): Promise<{ stats: Stats; queues: QueueInfo[] }> {
    return this.store.read(readOverview);
  }

  /** One entry for each of the last `minutes` and for the current one, oldest first. */
  async timeline(minutes: unknown): Promise<MinuteMetrics[]> {
    const count = parseMinutes(minutes, 'minutes');
    return this.store.read((db) => readTimeline(db, count));
  }

  /** As `list()`, with long payloads, results and progress cut short and given as text. */
  async previews(filter?: JobFilter & Page): Promise<Job[]> {
    const query = { ...parseQuery(filter, this.registry), maxChars: 2_000 };
    return this.store.read((db) => listJobs(db, query));
  }

  async batches(page?: Page): Promise<Batch[]> {
    const query = { limit: DEFAULT_LIMIT, ...parseObject(page, PAGE_PARSERS, 'the page') };
    return this.store.read((db) => listBatches(db, query));
  }

  /** The most used first. */
  limitsInUse(limit = 200): Promise<LimitInUse[]> {
    return this.store.read((db) => listUsage(db, limit));
  }

  /** The limits that a live job is under, and how much of each is in use. */
  limitsOf(id: number): Promise<LimitInUse[]> {
    return this.store.read((db) => readRules(db, id));
  }

  // Each of these gives the number of jobs that it changed, and tells `onProgress` that number after each page.

  retryAll(filter: JobFilter, onProgress?: (count: number) => void): Promise<number> {
    return this.changeAll(
      filter,
      onProgress,
      (ids) =>
        function* (db) {
          return (yield* retryJobs(db, ids)).retried;
        },
    );
  }

  cancelAll(filter: JobFilter, onProgress?: (count: number) => void): Promise<number> {
    return this.changeAll(filter, onProgress, (ids) => (db) => cancelJobs(db, ids), { liveOnly: true });
  }

  deleteAll(filter: JobFilter, onProgress?: (count: number) => void): Promise<number> {
    return this.changeAll(filter, onProgress, (ids) => (db) => deleteJobs(db, ids));
  }

  private async changeAll(
    filter: JobFilter,
    onProgress: ((count: number) => void) | undefined,
    change: (ids: number[]) => Task<number>,
    more?: Partial<JobQuery>,
  ): Promise<number> {
    const query: JobQuery = {
      ...parseObject(filter, filterParsers(this.registry), 'the filter'),
      ...more,
      limit: MAX_ROWS,
    };
    let count = 0;
    // Downwards by id, so that a job which is changed and comes back to match is not met again.
    for (;;) {
      const ids = await this.store.read((db) => listIds(db, query));
      if (ids.length > 0) count += await this.store.write(change(ids));
      onProgress?.(count);
      if (ids.length < MAX_ROWS) return count;
      query.before = ids.at(-1);
    }
  }
}
