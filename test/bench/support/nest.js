import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import Database from 'better-sqlite3';

/** Boots a Nest app with a TypeORM data source. This file does not load Queuety, so that it can be the baseline. */
export async function bootNest(database, { imports = [], providers = [], http = false, quiet = false } = {}) {
  class AppModule {}
  const typeOrm = TypeOrmModule.forRoot({ ...dataSourceOptions(database), retryAttempts: 0 });
  Module({ imports: [typeOrm, ...imports], providers })(AppModule);

  const options = { logger: quiet ? false : ['fatal', 'error', 'warn'], abortOnError: false };
  if (!http) return NestFactory.createApplicationContext(AppModule, options);

  const app = await NestFactory.create(AppModule, options);
  await app.listen(0, '127.0.0.1');
  return app;
}

function dataSourceOptions({ engine, url, verbose }) {
  if (engine !== 'sqlite') return { type: engine, url };
  return {
    type: 'better-sqlite3',
    database: url,
    // The root's copy may have been compiled for another version of Node.
    driver: Database,
    verbose,
    // The pragmas that plainjob sets for itself.
    prepareDatabase(connection) {
      connection.pragma('journal_mode = WAL');
      connection.pragma('synchronous = NORMAL');
      connection.pragma('busy_timeout = 5000');
    },
  };
}
