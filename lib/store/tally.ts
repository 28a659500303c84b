import { entry } from '../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../job/job.js';
import type { AttemptMetrics } from '../job/reports.js';
import { readJson, statusCode } from './rows.js';

// Every write that ends or removes jobs appends its sums to the tallies table, and workers fold those rows together.
// So counts are exact without a scan of the history, and no two writers ever wait for one row.

type CountEntry = [queue: string, handler: string, counts: number[]];

/** Changes to the number of finished jobs, for each queue, handler and status. */
export class Counts {
  private readonly queues = new Map<string, Map<string, number[]>>();

  add(job: { queue: string; handler: string }, status: FinishedStatus, change: number): void {
    const handlers = entry(this.queues, job.queue, () => new Map());
    entry(handlers, job.handler, () => [0, 0, 0])[statusCode(status)]! += change;
  }

  merge(text: string): this {
    for (const [queue, handler, counts] of readJson<CountEntry[]>(text, [])) {
      FINISHED_STATUSES.forEach((status, code) => this.add({ queue, handler }, status, counts[code]!));
    }
    return this;
  }

  /** The counts are in the order of `FINISHED_STATUSES`. */
  entries(): CountEntry[] {
    return [...this.queues].flatMap(([queue, handlers]) =>
      [...handlers]
        .filter(([, counts]) => counts.some(Boolean))
        .map(([handler, counts]): CountEntry => [queue, handler, counts]),
    );
  }
}

const BUCKETS_PER_DOUBLING = 4;
/** The upper bound of the first bucket. */
const SMALLEST_MS = 1 / 16;

class Histogram {
  sumMs = 0;
  buckets: number[] = [];

  add(millis: number): void {
    this.sumMs += millis;
    const index = millis > SMALLEST_MS ? Math.ceil(Math.log2(millis / SMALLEST_MS) * BUCKETS_PER_DOUBLING) : 0;
    this.addTo(index, 1);
  }

  merge([sumMs, ...pairs]: number[]): void {
    this.sumMs += sumMs!;
    for (let i = 0; i < pairs.length; i += 2) this.addTo(pairs[i]!, pairs[i + 1]!);
  }

  /** The sum, then the index and count of each bucket in use. */
  toJSON(): number[] {
    const json = [round(this.sumMs)];
    this.buckets.forEach((count, index) => count && json.push(index, count));
    return json;
  }

  summary(): { mean: number; p95: number } {
    const total = this.buckets.reduce((sum, count) => sum + count, 0);
    if (total === 0) return { mean: 0, p95: 0 };
    let seen = 0;
    const index = this.buckets.findIndex((count) => (seen += count) >= total * 0.95);
    return { mean: round(this.sumMs / total), p95: round(SMALLEST_MS * 2 ** (index / BUCKETS_PER_DOUBLING)) };
  }

  private addTo(index: number, count: number): void {
    while (this.buckets.length <= index) this.buckets.push(0);
    this.buckets[index]! += count;
  }
}

function round(millis: number): number {
  return Math.round(millis * 100) / 100;
}

type AttemptsJson = [completed: number, failed: number, buried: number, run: number[], wait: number[]];

/** The ended attempts of one handler, or of one minute. */
export class Attempts {
  completed = 0;
  failed = 0;
  buried = 0;
  readonly run = new Histogram();
  readonly wait = new Histogram();

  add(end: 'completed' | 'failed', { runMs, waitMs }: { runMs?: number; waitMs?: number }): void {
    if (end === 'completed') this.completed++;
    else this.failed++;
    if (runMs !== undefined) this.run.add(runMs);
    if (waitMs !== undefined) this.wait.add(waitMs);
  }

  merge([completed, failed, buried, run, wait]: AttemptsJson): void {
    this.completed += completed;
    this.failed += failed;
    this.buried += buried;
    this.run.merge(run);
    this.wait.merge(wait);
  }

  toJSON(): AttemptsJson {
    return [this.completed, this.failed, this.buried, this.run.toJSON(), this.wait.toJSON()];
  }

  summary(): AttemptMetrics {
    const { completed, failed, buried } = this;
    const [run, wait] = [this.run.summary(), this.wait.summary()];
    const errorRate = failed && failed / (completed + failed);
    return {
      completed,
      failed,
      buried,
      errorRate,
      meanRunMs: run.mean,
      p95RunMs: run.p95,
      meanWaitMs: wait.mean,
      p95WaitMs: wait.p95,
    };
  }
}

const newAttempts = () => new Attempts();

/** Ended attempts, for each handler. */
export class Metrics {
  private readonly byKey = new Map<string, Attempts>();

  of(key: string): Attempts {
    return entry(this.byKey, key, newAttempts);
  }

  /** With `key`, sums all handlers under it. */
  merge(text: string, key?: string): this {
    for (const [handler, attempts] of readJson<[string, AttemptsJson][]>(text, []))
      this.of(key ?? handler).merge(attempts);
    return this;
  }

  entries(): [string, Attempts][] {
    return [...this.byKey];
  }
}
