import type * as PromClient from 'prom-client';
import { errorLine } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import { parseBoolean, type Parser } from '../job/input.js';
import { JobStatus } from '../job/job.js';
import type { QueueInfo } from '../job/reports.js';
import type { Telemetry } from '../job/telemetry.js';
import { requirePromClient } from './optional-peers.cjs';

/** A `Registry` from prom-client. */
export interface PrometheusRegistry {
  registerMetric(metric: never): void;
  removeSingleMetric(name: string): void;
}

export const parsePrometheus: Parser<boolean | PrometheusRegistry> = (value, label) =>
  typeof (value as PrometheusRegistry | null)?.registerMetric === 'function'
    ? (value as PrometheusRegistry)
    : parseBoolean(value, `${label}, unless it is a prom-client Registry,`);

const NAMES = {
  jobs: 'queuety_jobs',
  attempts: 'queuety_attempts_total',
  run: 'queuety_run_seconds',
  wait: 'queuety_wait_seconds',
};
const BUCKETS = [0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300, 1800];

/** Registers the metrics. Gives what feeds them, and what removes them. */
export function registerMetrics(
  target: true | PrometheusRegistry,
  readQueues: () => Promise<QueueInfo[]>,
): { observe: Telemetry['observe']; remove: () => void } {
  const { loaded, error } = requirePromClient();
  if (!loaded)
    throw new QueuetyError(`The prometheus option needs the prom-client package. Install it. ${errorLine(error)}`);
  const client = loaded as typeof PromClient;
  const registry = target === true ? client.register : (target as PromClient.Registry);
  const registers = [registry];
  const labelNames = ['queue', 'handler'] as const;

  new client.Gauge({
    name: NAMES.jobs,
    help: 'Stored jobs. The same in every process.',
    labelNames: ['queue', 'status'],
    registers,
    async collect() {
      // An unreachable database must not fail the scrape of the app's other metrics.
      const queues = await readQueues().catch(() => []);
      this.reset();
      for (const queue of queues)
        for (const status of Object.values(JobStatus)) this.set({ queue: queue.name, status }, queue[status]);
    },
  });
  const attempts = new client.Counter({
    name: NAMES.attempts,
    help: 'Attempts that ended in this process.',
    labelNames: [...labelNames, 'outcome'],
    registers,
  });
  const run = new client.Histogram({
    name: NAMES.run,
    help: 'How long attempts ran.',
    labelNames,
    buckets: BUCKETS,
    registers,
  });
  const wait = new client.Histogram({
    name: NAMES.wait,
    help: 'How long jobs waited from when they were due.',
    labelNames,
    buckets: BUCKETS,
    registers,
  });
  return {
    observe({ queue, handler, outcome, runMs, waitMs }) {
      attempts.inc({ queue, handler, outcome });
      if (outcome === 'released') return;
      run.observe({ queue, handler }, runMs / 1000);
      wait.observe({ queue, handler }, waitMs / 1000);
    },
    remove: () => Object.values(NAMES).forEach((name) => registry.removeSingleMetric(name)),
  };
}
