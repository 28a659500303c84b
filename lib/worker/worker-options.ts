import { type Duration, parseDuration, parsePositiveDuration, showDuration } from '../job/duration.js';
import { QueuetyError } from '../job/errors.js';
import { orFalse, parseCount, type Parsed, parseNames, parseObject, type Parser, parseWhole } from '../job/input.js';

/** How a worker takes and keeps jobs. */
export interface WorkerOptions {
  /** A list means strict order: an earlier queue is emptied first. By default, every queue, taking turns. */
  queues?: readonly string[];
  /** Handlers running at once in this process. 10 by default. */
  concurrency?: number;
  /** How long a silent worker keeps its jobs. 30 s by default, or 600 s with `keepalive: false`. */
  lease?: Duration;
  /**
   * How often the lease is renewed: a sixth of `lease` by default, and at most half of it. With `false`, each claim
   * gets a fixed lease, and timeouts are capped below it.
   */
  keepalive?: Duration | false;
  /** How long a handler has to stop after its signal fires. 5 s by default. */
  abortGrace?: Duration;
  /** How long running jobs have to finish at shutdown. 20 s by default. */
  shutdownGrace?: Duration;
  /** The longest wait for work where no wake-up arrives. 1 s by default. */
  pollInterval?: Duration;
  /** The worker stops after this many attempts. */
  maxJobs?: number;
  /** The worker takes one job at a time when the process's resident memory is close to this, and stops on reaching it. */
  maxMemoryMb?: number;
}

const PARSERS = {
  queues: parseNames,
  concurrency: ((value, label) => parseWhole(value, label, [1, 10_000])) satisfies Parser<number>,
  lease: parsePositiveDuration,
  keepalive: orFalse(parsePositiveDuration),
  abortGrace: parseDuration,
  shutdownGrace: parseDuration,
  pollInterval: parsePositiveDuration,
  maxJobs: parseCount,
  maxMemoryMb: parseCount,
};

/** Checked options, with durations in milliseconds and no defaults yet. */
export type GivenWorkerOptions = Parsed<typeof PARSERS>;

export interface WorkerSettings {
  queues: string[] | null;
  concurrency: number;
  leaseMs: number;
  /** False with `keepalive: false`. */
  renews: boolean;
  /** The keepalive interval. A worker that does not renew still shows this often that it is there. */
  beatMs: number;
  maxTimeoutMs: number;
  abortGraceMs: number;
  shutdownGraceMs: number;
  pollMs: number;
  maxJobs: number;
  maxMemoryBytes: number;
}

export function parseWorkerOptions(value: unknown, label: string): GivenWorkerOptions {
  return parseObject(value, PARSERS, label);
}

export function toWorkerSettings(given: GivenWorkerOptions): WorkerSettings {
  const { keepalive, abortGrace: abortGraceMs = 5_000 } = given;
  const renews = keepalive !== false;
  const leaseMs = given.lease ?? (renews ? 30_000 : 600_000);
  if (keepalive && keepalive > leaseMs / 2) {
    throw new QueuetyError(
      `keepalive (${showDuration(keepalive)}) must be at most half of lease (${showDuration(leaseMs)}). Lower keepalive or raise lease.`,
    );
  }
  return {
    queues: given.queues ?? null,
    concurrency: given.concurrency ?? 10,
    leaseMs,
    renews,
    beatMs: keepalive || Math.min(Math.ceil(leaseMs / 6), renews ? Infinity : 5_000),
    // Room to stop the handler and write the failure before a fixed lease lapses.
    maxTimeoutMs: renews ? Infinity : Math.floor(Math.max(leaseMs * 0.9 - abortGraceMs, leaseMs / 2)),
    abortGraceMs: renews ? abortGraceMs : Math.min(abortGraceMs, leaseMs * 0.4),
    shutdownGraceMs: given.shutdownGrace ?? 20_000,
    pollMs: given.pollInterval ?? 1_000,
    maxJobs: given.maxJobs ?? Infinity,
    maxMemoryBytes: (given.maxMemoryMb ?? Infinity) * 2 ** 20,
  };
}
