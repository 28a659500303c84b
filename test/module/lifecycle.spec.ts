import { createHook } from 'node:async_hooks';
import { expect, test } from '@jest/globals';
import { Global, Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import {
  Dispatchable,
  QueuetyHandler,
  QueuetyJob,
  QueuetyModule,
  QueuetyService,
  QueuetyWorker,
} from '../../lib/index.js';
import { boot } from '../support/app.js';
import { optionsFor } from '../support/database.js';
import { sleep, until } from '../support/waiting.js';

@QueuetyJob()
class Greet extends Dispatchable {
  handle() {
    return 'hello';
  }
}

/** A provider that takes its time over each lifecycle hook, and notes it. */
function slowProvider(name, log) {
  const note = (what) => () => sleep(60).then(() => log.push(`${name} ${what}`));
  return {
    provide: name,
    useValue: {
      onModuleInit: note('initialised'),
      onApplicationBootstrap: note('bootstrapped'),
      onModuleDestroy: () => log.push(`${name} destroyed`),
    },
  };
}

test.each(['first', 'last'])(
  'imported %s, the worker starts after every provider and drains before any',
  async (place) => {
    const { queuety, tables } = await boot();
    await queuety.dispatch('work');
    const log = [];
    @QueuetyHandler('work')
    class Work {
      constructor(private readonly queuety: QueuetyService) {}
      async handle() {
        log.push('job started');
        await until(() => log.includes('closing'));
        await sleep(100);
        await this.queuety.dispatch('child');
        log.push('job ended');
      }
    }
    @Injectable()
    class Admin {
      constructor(readonly worker: QueuetyWorker) {}
    }
    @Module({ providers: [slowProvider('deep', log), Work] })
    class DeepModule {}
    @Global()
    @Module({ imports: [DeepModule], providers: [slowProvider('global', log), Admin] })
    class GlobalModule {}
    const imports = [
      QueuetyModule.forRoot({ tablePrefix: tables.tablePrefix }),
      GlobalModule,
      TypeOrmModule.forRoot(optionsFor(tables.url)),
    ];
    @Module({ imports: place === 'first' ? imports : imports.reverse(), providers: [slowProvider('root', log)] })
    class AppModule {}

    const app = await NestFactory.createApplicationContext(AppModule, { logger: false, abortOnError: false });
    await until(() => log.includes('job started'));
    log.push('closing');
    await app.close();
    expect(log.slice(6, -3)).toEqual(['job started', 'closing', 'job ended']);
    expect(log.slice(-3).sort()).toEqual(['deep destroyed', 'global destroyed', 'root destroyed']);
    expect(await queuety.stats()).toMatchObject({ completed: 1, pending: 1 });
  },
);

test('providers can dispatch from their first hook to their last', async () => {
  @Injectable()
  class Chatty {
    constructor(private readonly queuety: QueuetyService) {}
    onModuleInit = () => Greet.dispatch();
    onModuleDestroy = () => Greet.dispatch();
    beforeApplicationShutdown = () => this.queuety.dispatch(new Greet());
    onApplicationShutdown = () => this.queuety.dispatch(new Greet());
  }
  const { close, tables } = await boot({ providers: [Chatty] });
  await close();
  expect(await (await boot({ tables })).queuety.stats()).toMatchObject({ pending: 4 });
});

test('with worker: false nothing runs until it is asked to, and after close() it cannot be', async () => {
  const { queuety, worker, close } = await boot();
  await Greet.dispatch();
  expect([await queuety.workers(), await worker.flush()]).toEqual([[], 1]);
  await close();
  await expect(worker.flush()).rejects.toThrow('closed');
});

test('twenty testing modules on in-memory SQLite each run their own job, and leave no timer or thread', async () => {
  const alive = new Map();
  const hook = createHook({
    init: (id, type, _, resource) => ['Timeout', 'WORKER'].includes(type) && alive.set(id, resource),
    destroy: (id) => alive.delete(id),
  }).enable();
  for (let round = 0; round < 20; round++) {
    const app = await Test.createTestingModule({
      imports: [
        TypeOrmModule.forRoot(optionsFor('sqlite::memory:')),
        QueuetyModule.forRoot({ worker: round % 2 ? {} : false }),
      ],
    }).compile();
    await app.init();
    const id = await Greet.dispatch();
    await app.get(QueuetyWorker).flush();
    expect([id, await app.get(QueuetyService).result(id)]).toEqual([1, 'hello']);
    await app.close();
  }
  await sleep(0);
  await new Promise(setImmediate);
  hook.disable();
  expect([...alive.values()].filter((resource) => resource.hasRef() && !resource._destroyed)).toEqual([]);
});

test('a testing module works without init()', async () => {
  const app = await Test.createTestingModule({
    imports: [TypeOrmModule.forRoot(optionsFor('sqlite::memory:')), QueuetyModule.forRoot()],
  }).compile();
  await app.get(QueuetyService).dispatch(new Greet());
  expect(await app.get(QueuetyWorker).flush()).toBe(1);
  await app.close();
});
