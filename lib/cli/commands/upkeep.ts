import type { Command } from 'commander';
import { parseDuration } from '../../job/duration.js';
import { oneOf, parseName } from '../../job/input.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../../job/job.js';
import type { App } from '../app/boot.js';
import { counted } from '../terminal/format.js';
import type { Report } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { type CommonFlags, defineTableCommand, withTables } from './define.js';
import { asText, flag, parsed } from './flags.js';

interface PurgeFlags extends CommonFlags {
  olderThan?: string;
  status?: FinishedStatus;
}

export function addUpkeepCommands(program: Command): void {
  for (const [name, summary] of [
    ['pause', "Stop every worker from claiming a queue's jobs"],
    ['resume', "Let workers claim a paused queue's jobs again"],
  ] as const) {
    defineTableCommand(program, name, { summary, examples: ['emails'] })
      .argument('<queue>', "the queue's name", parsed(parseName, 'The queue'))
      .action((queue: string, flags: CommonFlags) =>
        withTables(flags, async ({ queuety }) => {
          await queuety[name](queue);
          return { data: { queue, paused: name === 'pause' }, text: () => `Queue ${queue} is ${name}d.` };
        }),
      );
  }

  defineTableCommand(program, 'recover', {
    summary: 'Take back the jobs of workers whose lease has lapsed',
    details: 'Live workers do this by themselves.',
    examples: [''],
  }).action((flags: CommonFlags) =>
    withTables(flags, async ({ queuety }) => {
      const recovered = await withProgress(
        () => 'Recovering jobs',
        () => queuety.recover(),
      );
      return { data: { recovered }, text: () => `${counted(recovered, 'job')} recovered.` };
    }),
  );

  defineTableCommand(program, 'purge', {
    summary: 'Remove finished jobs',
    details:
      "With no flags, those past the module's retention; with a URL, that is the default of 7 days. Otherwise buried jobs go only with --status buried.",
    examples: ['--older-than 30d', '--status buried --older-than 90d', '--module dist/app.module.js'],
  })
    .addOption(flag('--older-than <duration>', 'only jobs that ended this long ago', asText(parseDuration)))
    .addOption(
      flag('-s, --status <status>', `only jobs that are ${FINISHED_STATUSES.join(', ')}`, oneOf(FINISHED_STATUSES)),
    )
    .action((flags: PurgeFlags) => withTables(flags, (app) => purge(app, flags)));

  defineTableCommand(program, 'migrate', {
    summary: "Create or upgrade Queuety's tables",
    details: "It is safe to repeat, and runs none of the app's own migrations.",
    examples: ['--url sqlite:jobs.sqlite', '--url postgres://app@localhost/shop --schema jobs'],
  }).action((flags: CommonFlags) => withTables(flags, reportTables, 'always'));
}

async function purge({ queuety }: App, { olderThan, status }: PurgeFlags): Promise<Report> {
  const describe = async () => {
    const { completed, buried, cancelled } = await queuety.stats();
    return `Purging: ${counted(completed + buried + cancelled, 'finished job')} stored`;
  };
  const purged = await withProgress(describe, () => queuety.purge({ olderThan, status }));
  return { data: { purged }, text: () => `${counted(purged, 'job')} purged.` };
}

function reportTables({ runtime: { settings } }: App): Promise<Report> {
  const { tablePrefix } = settings;
  return Promise.resolve({ data: { tablePrefix }, text: () => `Queuety's tables (${tablePrefix}*) are up to date.` });
}
