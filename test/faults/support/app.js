import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { getDataSourceToken, TypeOrmModule } from '@nestjs/typeorm';
import { EntitySchema } from 'typeorm';
import { OnQueuetyEvent, QueuetyHandler, QueuetyModule, QueuetyService } from '../../../dist/esm/index.js';

function moduleOf(metadata) {
  class AppModule {}
  Module(metadata)(AppModule);
  return AppModule;
}

function connectionOf(url) {
  if (url.startsWith('sqlite:')) return { type: 'better-sqlite3', database: url.slice('sqlite:'.length) };
  return { type: url.startsWith('postgres') ? 'postgres' : url.slice(0, url.indexOf(':')), url };
}

/** Providers that run the handlers, and record each start, signal and end. */
function recordedHandlers(handlers, tools) {
  const { journal } = tools;
  const claimedAt = new Map();
  class Observer {
    started({ job }) {
      claimedAt.set(job.id, job.startedAt.getTime());
    }

    onModuleDestroy() {
      journal.record('destroyed');
    }
  }
  OnQueuetyEvent('started')(
    Observer.prototype,
    'started',
    Object.getOwnPropertyDescriptor(Observer.prototype, 'started'),
  );

  const providers = Object.entries(handlers).map(([name, { handle, failed, keepAlive }]) => {
    class Recorded {
      async handle(payload, job) {
        const run = { id: job.id, attempt: job.attempt };
        const times = { claimedAt: claimedAt.get(job.id), scheduledFor: job.scheduledFor?.getTime() };
        claimedAt.delete(job.id);
        journal.record('start', { ...run, handler: name, payload, ...times });
        job.signal.addEventListener('abort', () =>
          journal.record('signal', { ...run, reason: job.signal.reason.name }),
        );
        try {
          const result = await handle(payload, job, tools);
          journal.record('end', run);
          return result;
        } catch (error) {
          journal.record('end', { ...run, error: error.name, message: error.message });
          throw error;
        }
      }
    }
    if (failed) Recorded.prototype.failed = (error, payload, job) => failed(error, payload, job, tools);
    if (keepAlive) Recorded.prototype.keepAlive = (jobs, lease, signal) => keepAlive(jobs, signal, tools);
    QueuetyHandler(name)(Recorded);
    return Recorded;
  });
  return [Observer, ...providers];
}

/**
 * Boots a Nest app on the built package, which logs to the journal. The app has one entity of its own, `Note`.
 * It starts no worker unless `options.worker` is given. Resolves to the tools that its handlers get too.
 */
export async function startApp({ url, tablePrefix, options, typeorm, reverseImports }, { journal, handlers = {} }) {
  const Note = new EntitySchema({
    name: 'Note',
    tableName: `${tablePrefix}notes`,
    columns: { id: { type: Number, primary: true, generated: true }, text: { type: String } },
  });
  const tools = { journal };
  const imports = [
    TypeOrmModule.forRoot({ ...connectionOf(url), entities: [Note], retryAttempts: 0, ...typeorm }),
    QueuetyModule.forRoot({ tablePrefix, worker: false, ...options }),
    moduleOf({ providers: recordedHandlers(handlers, tools) }),
  ];
  const connect = {
    provide: 'tools',
    inject: [QueuetyService, getDataSourceToken()],
    useFactory: (queuety, dataSource) => Object.assign(tools, { queuety, dataSource }),
  };
  const logAt =
    (level) =>
    (message, ...rest) =>
      /^Queuety/.test(rest.at(-1)) && journal.record('log', { level, message: String(message) });
  tools.app = await NestFactory.createApplicationContext(
    moduleOf({ imports: reverseImports ? imports.reverse() : imports, providers: [connect] }),
    { logger: { log: logAt('log'), warn: logAt('warn'), error: logAt('error') }, abortOnError: false },
  );
  return tools;
}
