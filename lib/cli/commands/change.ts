import type { Command } from 'commander';
import type { JobFilter } from '../../inspect/job-filter.js';
import { QueuetyError } from '../../job/errors.js';
import type { App } from '../app/boot.js';
import { CommandError, Exit, noSuchJob, usageError } from '../failure.js';
import { counted } from '../terminal/format.js';
import type { Report } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { type About, type CommonFlags, defineTableCommand, withTables } from './define.js';
import { addFilterFlags, type FilterFlags, handlerFlag, parseJobId, queueFlag, toFilter } from './flags.js';

const DONE = { retry: 'retried', cancel: 'cancelled', delete: 'deleted' } as const;
type Change = keyof typeof DONE;

export function addChangeCommands(program: Command): void {
  addChange(program, 'retry', {
    summary: 'Make a buried, cancelled or waiting job due now',
    details: 'Its attempts are kept, so a buried job gets one more run.',
    examples: ['42', '--status pending --handler send_email'],
  });
  defineTableCommand(program, 'retry-buried', {
    summary: 'Give every buried job one more run',
    details: 'A unique job is skipped while a newer job holds its key.',
    examples: ['', '--queue emails --handler send_email'],
  })
    .addOption(queueFlag('only jobs in this queue'))
    .addOption(handlerFlag())
    .action((flags: CommonFlags & FilterFlags) =>
      withTables(flags, (app) => changeAll(app, 'retry', { ...toFilter(flags), status: 'buried' })),
    );
  addChange(program, 'cancel', {
    summary: 'Cancel a pending or running job',
    details: "A running job's signal fires, and it is cancelled once its handler has stopped.",
    examples: ['42', '--batch 7'],
  });
  addChange(program, 'delete', {
    summary: 'Delete a job, whatever its status',
    details: 'Jobs that depend on it are cancelled.',
    examples: ['42', '--status buried --handler send_email'],
  });
}

function addChange(program: Command, change: Change, about: About): void {
  addFilterFlags(defineTableCommand(program, change, about))
    .argument('[id]', `the job's id; or give filters, to ${change} every job that matches`, parseJobId)
    .action((id: number | undefined, flags: CommonFlags & FilterFlags) => {
      const filter = toFilter(flags);
      const hasFilter = Object.values(filter).some((value) => value !== undefined);
      if (hasFilter === (id !== undefined))
        throw usageError(`${change} takes either a job's id or filters, such as --queue and --status.`);
      return withTables(flags, (app) =>
        id === undefined ? changeAll(app, change, filter) : changeOne(app, change, id),
      );
    });
}

async function changeOne({ queuety }: App, change: Change, id: number): Promise<Report> {
  const isChanged = await queuety[change](id).catch((error: unknown) => {
    const isKeyHeld = error instanceof QueuetyError && error.message.includes('is unique');
    throw isKeyHeld ? new CommandError(error.message, Exit.Refused) : error;
  });
  const job = await queuety.find(id);
  if (!isChanged)
    throw job
      ? new CommandError(`Job ${id} is ${job.status}, so it cannot be ${DONE[change]}.`, Exit.Refused)
      : noSuchJob(id);
  const isStopping = change !== 'retry' && job?.status === 'processing';
  return {
    data: { [DONE[change]]: 1 },
    text: () =>
      isStopping
        ? `Job ${id} is running. It will be ${DONE[change]} once its handler has stopped.`
        : `Job ${id} was ${DONE[change]}.`,
  };
}

async function changeAll({ runtime }: App, change: Change, filter: JobFilter): Promise<Report> {
  let count = 0;
  const text = () => `${counted(count, 'job')} ${DONE[change]}`;
  count = await withProgress(text, () => runtime.parts.inspector[`${change}All`](filter, (soFar) => (count = soFar)));
  return { data: { [DONE[change]]: count }, text: () => `${text()}.` };
}
