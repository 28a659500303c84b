import { showDuration } from '../../job/duration.js';
import { JobStatus } from '../../job/job.js';
import type { HandlerMetrics, QueueInfo, Stats, WorkerInfo } from '../../job/reports.js';
import type { Schedule } from '../../job/schedule.js';
import { counted, elapsed, moment, relative } from '../terminal/format.js';
import { type Column, table } from '../terminal/table.js';

export function showStatus(stats: Stats, queues: QueueInfo[], workers: WorkerInfo[]): string {
  const total = queues.length > 1 ? [{ ...stats, name: '(all)', paused: false }] : [];
  const lines = [showQueues([...queues, ...total]), '', `${counted(workers.length, 'live worker')}.`];
  if (stats.unhandled.length > 0)
    lines.push(`Pending with no live worker to handle them: ${stats.unhandled.join(', ')}`);
  return lines.join('\n');
}

export function showQueues(queues: QueueInfo[]): string {
  if (queues.length === 0) return 'No jobs are stored.';
  return table(queues, [
    ['queue', (queue) => queue.name],
    ...Object.values(JobStatus).map((status): Column<QueueInfo> => [status, (queue) => queue[status], 'right']),
    ['', (queue) => (queue.paused ? 'paused' : '')],
  ]);
}

export function showWorkers(workers: WorkerInfo[]): string {
  if (workers.length === 0) return 'No worker is live.';
  return table(workers, [
    ['id', (worker) => worker.id, 'right'],
    ['host', (worker) => worker.host],
    ['pid', (worker) => worker.pid, 'right'],
    ['queues', (worker) => worker.queues?.join(',') ?? '(all)'],
    ['concurrency', (worker) => worker.concurrency, 'right'],
    ['started', (worker) => relative(worker.startedAt)],
    ['last seen', (worker) => relative(worker.lastSeenAt)],
  ]);
}

export function showMetrics(metrics: HandlerMetrics[], minutes: number): string {
  if (metrics.length === 0) return `No attempt has ended in the last ${counted(minutes, 'minute')}.`;
  return table(metrics, [
    ['handler', (row) => row.handler],
    ['completed', (row) => row.completed, 'right'],
    ['failed', (row) => row.failed, 'right'],
    ['buried', (row) => row.buried, 'right'],
    ['error rate', (row) => `${(row.errorRate * 100).toFixed(1)}%`, 'right'],
    ['mean run', (row) => elapsed(row.meanRunMs), 'right'],
    ['p95 run', (row) => elapsed(row.p95RunMs), 'right'],
    ['mean wait', (row) => elapsed(row.meanWaitMs), 'right'],
    ['p95 wait', (row) => elapsed(row.p95WaitMs), 'right'],
  ]);
}

export function showSchedules(schedules: Schedule[]): string {
  if (schedules.length === 0) return 'No schedules are stored.';
  return table(schedules, [
    ['name', (schedule) => schedule.name],
    ['handler', (schedule) => schedule.handler],
    ['when', ({ cron, timezone, everyMs }) => (cron ? `${cron} ${timezone}` : `every ${showDuration(everyMs!)}`)],
    ['next', (schedule) => (schedule.dormant ? 'dormant' : moment(schedule.nextRunAt))],
    ['last', (schedule) => moment(schedule.lastRunAt)],
  ]);
}
