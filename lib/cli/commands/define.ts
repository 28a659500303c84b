import { type Command, Option } from 'commander';
import { parseName } from '../../job/input.js';
import type { App } from '../app/boot.js';
import { DEFAULT_MODULE } from '../app/load-module.js';
import { chooseSource, type SourceFlags } from '../app/source.js';
import { print, type Report, reserveStdout } from '../terminal/output.js';
import { flag } from './flags.js';

export interface CommonFlags extends SourceFlags {
  json?: boolean;
  verbose?: boolean;
}

export interface About {
  summary: string;
  /** Follows the summary in the command's own help. */
  details?: string;
  /** Each is what follows the command's name. */
  examples: string[];
}

/** Nest and TypeORM take a while to load, and neither the help nor a supervisor needs them. */
export const loadBoot = () => import('../app/boot.js');

export function defineCommand(program: Command, name: string, { summary, details, examples }: About): Command {
  const lines = examples.map((example) => `  queuety ${name} ${example}`.trimEnd());
  return program
    .command(name)
    .summary(summary)
    .description([`${summary}.`, details].filter(Boolean).join(' '))
    .addHelpText('after', `\nExamples:\n${lines.join('\n')}`)
    .option('--verbose', 'print debug logs, and the stack trace of a failure');
}

/** A command that needs the tables, and none of the app's handlers. */
export function defineTableCommand(program: Command, name: string, about: About): Command {
  const url = 'postgres://, mysql://, mariadb:// or sqlite:path (default: $QUEUETY_URL)';
  const module = `take the connection from the app's root module (default with no URL: ${DEFAULT_MODULE})`;
  const command = defineCommand(program, name, about).option('--json', 'print JSON');
  for (const option of [
    new Option('-u, --url <url>', url).conflicts('module'),
    new Option('--table-prefix <prefix>', "with a URL: the app's tablePrefix (default: queuety_)"),
    flag('--schema <name>', 'with a URL: the PostgreSQL schema of the tables', parseName),
    new Option('-m, --module <path>', module),
  ])
    command.addOption(option.helpGroup('Connection:'));
  return command;
}

/** Which tables a command may create: a mistyped URL must not give a new, empty queue that no worker reads. */
export type Creates = 'never' | 'always' | 'as the module says';

/** Opens the tables, prints what `action` reports and closes them. */
export async function withTables(
  flags: CommonFlags,
  action: (app: App) => Promise<Report | void>,
  creates: Creates = 'never',
): Promise<void> {
  const source = chooseSource(flags);
  reserveStdout();
  const { openTables } = await loadBoot();
  const isUpToModule = creates === 'as the module says' && 'file' in source;
  const app = await openTables(source, isUpToModule ? undefined : creates === 'always', flags.verbose);
  try {
    const report = await action(app);
    if (report) print(report, flags);
  } finally {
    // What was done is committed by now, so a connection that fails to close is no failure of the command.
    await app.close().catch(() => undefined);
  }
}
