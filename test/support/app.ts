import { afterEach } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { getDataSourceToken, TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule, QueuetyService, QueuetyWorker } from '../../lib/index.js';
import { createTables, optionsFor } from './database.js';

const open = [];

afterEach(async () => {
  for (const close of open.splice(0).reverse()) await close();
});

/**
 * Boots a Nest app, which is closed after the test. It starts no worker unless `options.worker` is given.
 *
 * - `handlers`: functions by name, or `[function, config]`
 * - `tables`: those of another app, to share them
 * - `typeorm`: more data source options
 */
export async function boot({
  handlers = {},
  providers = [],
  imports = [],
  options = {},
  typeorm = {},
  tables = undefined,
} = {}) {
  tables ??= await createTables();
  const logs = [];
  const logger = Object.fromEntries(
    ['log', 'warn', 'error', 'debug'].map((level) => [level, (message) => logs.push(`${level}: ${message}`)]),
  );
  const register = {
    provide: 'handlers',
    inject: [QueuetyService],
    useFactory: (queuety) => ({
      onModuleInit: () =>
        Object.entries(handlers).forEach(([name, handler]) => queuety.register(name, ...[handler].flat())),
    }),
  };
  const app = await Test.createTestingModule({
    imports: [
      TypeOrmModule.forRoot({ ...optionsFor(tables.url), retryAttempts: 0, ...typeorm }),
      QueuetyModule.forRoot({ tablePrefix: tables.tablePrefix, worker: false, ...options }),
      ...imports,
    ],
    providers: [...providers, register],
  })
    .setLogger(logger)
    .compile();
  const dataSource = app.get(getDataSourceToken(typeorm.name));
  let closing;
  // `close()` would rethrow the error of a failed `init()`, and leave the data source open.
  const close = () =>
    (closing ??= app.close().catch((error) => (booted ? Promise.reject(error) : dataSource.destroy())));
  let booted = false;
  open.push(close);
  await app.init();
  booted = true;
  /** Runs SQL in which `@jobs` and the like stand for Queuety's tables. */
  const query = (text) => dataSource.query(text.replace(/@(\w+)/g, `${tables.tablePrefix}$1`));
  return {
    app,
    queuety: app.get(QueuetyService),
    worker: app.get(QueuetyWorker),
    dataSource,
    tables,
    logs,
    query,
    close,
  };
}
