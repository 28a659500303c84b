import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addChangeCommands } from './commands/change.js';
import { addDashboardCommand } from './commands/dashboard.js';
import { addDispatchCommand } from './commands/dispatch.js';
import { addFlushCommand } from './commands/flush.js';
import { addReadCommands } from './commands/read.js';
import { addUpkeepCommands } from './commands/upkeep.js';
import { addWorkCommand } from './commands/work.js';

const FOOTER = `
work and flush load the app. The others need only --url (or QUEUETY_URL), or take
the connection from --module. "queuety help <command>" gives flags and examples.

Exit codes: 0 done, 1 failed, 2 bad usage, 3 no such job, 4 refused in the job's state.`;

export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };
  const program = new Command('queuety')
    .description('Run, inspect and repair the background jobs of a NestJS app.')
    .version(version)
    .addHelpText('after', FOOTER)
    // Usage errors are thrown, and reported like every other failure.
    .exitOverride()
    .configureOutput({ outputError: () => undefined });

  program.commandsGroup('Run jobs:');
  addWorkCommand(program);
  addFlushCommand(program);
  program.commandsGroup('Look:');
  addReadCommands(program);
  addDashboardCommand(program);
  program.commandsGroup('Change jobs:');
  addDispatchCommand(program);
  addChangeCommands(program);
  program.commandsGroup('Upkeep:');
  addUpkeepCommands(program);
  return program;
}
