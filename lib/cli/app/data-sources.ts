import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { DataSource } from 'typeorm';
import { deferred } from '../../job/waiting.js';
import { CommandError, failedTo } from '../failure.js';

/** Everything by which merely connecting would change the database. */
const PASSIVE = { synchronize: false, dropSchema: false, migrationsRun: false, installExtensions: false };

export interface ConnectionRules {
  /** Connects without the app's schema changes, and gives up at the first failure instead of retrying. */
  passive: boolean;
  /** Whether a missing SQLite file may be created. */
  mayCreate: boolean;
  /** The app's file, which may have a copy of TypeORM of its own. */
  appPath?: string;
}

/**
 * Applies the rules to each data source that `boot` initialises. An app gives TypeORM its options in many ways, and
 * `initialize()` is the one place that they all go through.
 */
export async function withConnectionRules<T>(rules: ConnectionRules, boot: () => Promise<T>): Promise<T> {
  const gaveUp = deferred<never>();
  const explained = new Map<unknown, CommandError>();
  const restorers = [...copiesOfDataSource(rules.appPath)].map(({ prototype }) => {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is called with a `this`, and put back.
    const { initialize } = prototype;
    prototype.initialize = async function (this: DataSource) {
      try {
        if (rules.passive) this.setOptions(PASSIVE);
        if (!rules.mayCreate) requireFile(this);
        return await initialize.call(this);
      } catch (error) {
        explained.set(error, failedTo(`open ${describe(this)}`, error));
        if (rules.passive) gaveUp.reject(error);
        // As it is, since the app's `toRetry` may look at it.
        throw error;
      }
    };
    return () => (prototype.initialize = initialize);
  });
  try {
    return await Promise.race([gaveUp.promise, boot()]);
  } catch (error) {
    throw explained.get(error) ?? explained.get((error as Error | undefined)?.cause) ?? error;
  } finally {
    for (const restore of restorers) restore();
  }
}

function copiesOfDataSource(appPath: string | undefined): Set<typeof DataSource> {
  const copies = new Set([DataSource]);
  try {
    if (appPath) copies.add((createRequire(appPath)('typeorm') as { DataSource: typeof DataSource }).DataSource);
  } catch {
    // Loading the app will say what it lacks.
  }
  return copies;
}

function requireFile({ options }: DataSource): void {
  if (options.type !== 'better-sqlite3' || options.database === ':memory:' || existsSync(options.database)) return;
  throw new CommandError(
    `The SQLite file ${options.database} does not exist. Check the path, or create it with \`queuety migrate\`.`,
  );
}

function describe({ options, driver }: DataSource): string {
  const name = driver.database ?? options.database;
  return `the ${options.type === 'better-sqlite3' ? 'SQLite' : options.type} database${typeof name === 'string' ? ` ${name}` : ''}`;
}
