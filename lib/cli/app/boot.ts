import { type INestApplicationContext, type LoggerService, Module } from '@nestjs/common';
import { ModulesContainer, NestApplicationContext, NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import type { DataSourceOptions } from 'typeorm';
import { QueuetyModule } from '../../queuety.module.js';
import { COMMAND_OVERRIDES, type CommandOverrides } from '../../queuety.options.js';
import type { QueuetyService } from '../../queuety.service.js';
import { RUNTIME, type Runtime, SERVICE } from '../../runtime.js';
import { DEFAULT_TABLE_PREFIX, parseTablePrefix } from '../../store/migrations/queuety-migrations.js';
import { parsed } from '../commands/flags.js';
import { CommandError, failedTo } from '../failure.js';
import { withConnectionRules } from './data-sources.js';
import { loadModule, type ModuleFile, type RootModule } from './load-module.js';
import { CommandLogger } from './logger.js';

/** The app may use the CommonJS build, so these are not instances of the command's own classes. */
export interface App {
  queuety: QueuetyService;
  runtime: Runtime;
  close(): Promise<void>;
}

/** Where the jobs are. */
export type Source = { file: ModuleFile } | { database: DataSourceOptions; tablePrefix?: string };

/** Boots the whole app, with no HTTP server and with its worker not yet started. */
export async function startApp(file: ModuleFile, overrides: CommandOverrides, verbose?: boolean): Promise<App> {
  const logger = new CommandLogger(verbose);
  const context = await withConnectionRules({ passive: false, mayCreate: true, appPath: file.path }, () =>
    createContext({ file }, overrides, logger),
  ).catch((error: unknown) => Promise.reject(failedTo(`start ${file.name}`, error)));
  logger.isBooting = false;
  return { ...findQueuety(context), close: () => context.close() };
}

/**
 * Gets at the tables and nothing more. The app's providers are constructed, since its options may come from any of
 * them, but no lifecycle hook runs: looking at the queue must not seed data or start consumers.
 *
 * @param migrate Whether to create what is missing. `undefined` leaves that to the module.
 */
export async function openTables(source: Source, migrate: boolean | undefined, verbose?: boolean): Promise<App> {
  const file = 'file' in source ? source.file : undefined;
  const context = await withConnectionRules({ passive: true, mayCreate: migrate !== false, appPath: file?.path }, () =>
    withoutHooks(() => createContext(source, { migrate }, false)),
  ).catch((error: unknown) => Promise.reject(failedTo(file ? `start ${file.name}` : 'connect', error)));
  context.useLogger(Object.assign(new CommandLogger(verbose), { isBooting: false }));
  const { queuety, runtime } = findQueuety(context);
  const { store } = runtime.parts;
  const close = () => runtime.close().finally(() => store.dataSource.destroy());
  try {
    await store.open();
  } catch (error) {
    await close();
    if (migrate !== false || !(error as Error).message.includes('migrate is false')) throw error;
    throw new CommandError(
      `Queuety's tables (${runtime.settings.tablePrefix}*) are missing or out of date in this database. Check ${file ? "the app's settings" : '--url, --table-prefix and --schema'}, or run \`queuety migrate\`.`,
    );
  }
  return { queuety, runtime, close };
}

async function createContext(source: Source, overrides: CommandOverrides, logger: LoggerService | false) {
  Object.assign(globalThis, { [COMMAND_OVERRIDES]: overrides });
  const root = 'file' in source ? await loadModule(source.file) : moduleFor(source.database, source.tablePrefix);
  return NestFactory.createApplicationContext(root, { logger, abortOnError: false });
}

@Module({})
class CommandModule {}

function moduleFor(database: DataSourceOptions, tablePrefix = DEFAULT_TABLE_PREFIX): RootModule {
  return {
    module: CommandModule,
    imports: [
      TypeOrmModule.forRoot({ ...database, retryAttempts: 0 }),
      QueuetyModule.forRoot({ tablePrefix: parsed(parseTablePrefix, '--table-prefix')(tablePrefix), worker: false }),
    ],
  };
}

/** Nest has no option for a context that is created and not initialised. */
async function withoutHooks<T>(create: () => Promise<T>): Promise<T> {
  const { prototype } = NestApplicationContext;
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
  const { init } = prototype;
  prototype.init = function (this: typeof prototype) {
    return Promise.resolve(this);
  };
  try {
    return await create();
  } finally {
    prototype.init = init;
  }
}

function findQueuety(context: INestApplicationContext): Omit<App, 'close'> {
  // Nest logs the error of a failed `get()`, so look before asking.
  const modules = [...context.get(ModulesContainer).values()];
  if (!modules.some((module) => module.hasProvider(RUNTIME)))
    throw new CommandError("The app does not use Queuety. Add QueuetyModule.forRoot() to its root module's imports.");
  return { queuety: context.get(SERVICE), runtime: context.get(RUNTIME) };
}
