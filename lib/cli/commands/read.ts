import type { Command } from 'commander';
import { parseMinutes } from '../../inspect/inspector.js';
import { DEFAULT_LIMIT, PAGE_PARSERS } from '../../inspect/job-filter.js';
import type { Job } from '../../job/job.js';
import type { App } from '../app/boot.js';
import { noSuchJob } from '../failure.js';
import { type Obstacles, showJob, showJobs } from '../views/jobs.js';
import { showMetrics, showQueues, showSchedules, showStatus, showWorkers } from '../views/reports.js';
import { type CommonFlags, defineTableCommand, withTables } from './define.js';
import { addFilterFlags, type FilterFlags, flag, parseJobId, queueFlag, toFilter } from './flags.js';

export function addReadCommands(program: Command): void {
  defineTableCommand(program, 'status', {
    summary: 'Count the jobs of each queue, and name the unhandled ones',
    examples: ['--url postgres://app@localhost/shop', '--queue emails --json'],
  })
    .addOption(queueFlag('only this queue'))
    .action((flags: CommonFlags & { queue?: string }) => withTables(flags, (app) => status(app, flags.queue)));

  const list = defineTableCommand(program, 'list', {
    summary: 'List jobs, newest first',
    examples: ['--status buried', '--handler send_email --limit 200 --before 5120 --json'],
  });
  addFilterFlags(list)
    .addOption(flag('-n, --limit <n>', 'the most jobs to list', PAGE_PARSERS.limit).default(DEFAULT_LIMIT))
    .addOption(flag('--before <id>', 'only lower ids: the last id of the page before', PAGE_PARSERS.before))
    .action((flags: CommonFlags & FilterFlags & { limit: number; before?: number }) =>
      withTables(flags, async ({ queuety }) => {
        const { limit, before } = flags;
        const jobs = await queuety.list({ ...toFilter(flags), limit, before });
        return { data: jobs, text: () => showJobs(jobs, { isFullPage: jobs.length === limit }) };
      }),
    );

  defineTableCommand(program, 'inspect', {
    summary: 'Show one job: its payload, its errors and what it waits for',
    examples: ['42', '42 --json'],
  })
    .argument('<id>', "the job's id", parseJobId)
    .action((id: number, flags: CommonFlags) =>
      withTables(flags, async (app) => {
        const job = await app.queuety.find(id);
        if (!job) throw noSuchJob(id);
        const obstacles = job.status === 'pending' ? await findObstacles(app, job) : undefined;
        return { data: job, text: () => showJob(job, obstacles) };
      }),
    );

  defineTableCommand(program, 'metrics', {
    summary: 'Show the error rate, run time and wait time of each handler',
    examples: ['', '--minutes 5'],
  })
    .addOption(flag('--minutes <n>', 'how far back to look', parseMinutes).default(60))
    .action((flags: CommonFlags & { minutes: number }) =>
      withTables(flags, async ({ queuety }) => {
        const metrics = await queuety.metrics({ minutes: flags.minutes });
        return { data: metrics, text: () => showMetrics(metrics, flags.minutes) };
      }),
    );

  const addListing = <T>(name: string, summary: string, read: (app: App) => Promise<T>, show: (data: T) => string) =>
    defineTableCommand(program, name, { summary, examples: ['', '--json'] }).action((flags: CommonFlags) =>
      withTables(flags, (app) => read(app).then((data) => ({ data, text: () => show(data) }))),
    );
  addListing('queues', 'List the queues, and which are paused', readQueues, showQueues);
  addListing('workers', 'List the live workers', ({ queuety }) => queuety.workers(), showWorkers);
  addListing(
    'schedules',
    'List the schedules and their next ticks',
    ({ queuety }) => queuety.schedules(),
    showSchedules,
  );
}

async function readQueues({ runtime }: App) {
  return (await runtime.parts.inspector.overview()).queues;
}

async function status({ queuety, runtime }: App, queue?: string) {
  const overview = await runtime.parts.inspector.overview();
  const stats = queue === undefined ? overview.stats : await queuety.stats(queue);
  const queues = overview.queues.filter(({ name }) => name === (queue ?? name));
  const workers = (await queuety.workers()).filter((worker) => !queue || (worker.queues?.includes(queue) ?? true));
  return { data: stats, text: () => showStatus(stats, queues, workers) };
}

async function findObstacles({ queuety, runtime }: App, job: Job): Promise<Obstacles> {
  return {
    isPaused: await queuety.isPaused(job.queue),
    isUnhandled: (await queuety.stats(job.queue)).unhandled.includes(job.handler),
    limits: await runtime.parts.inspector.limitsOf(job.id),
  };
}
