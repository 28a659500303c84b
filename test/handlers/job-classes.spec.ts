import { expect, test } from '@jest/globals';
import { Inject, Injectable, Logger, Optional, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Dispatchable, QueuetyJob } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { fail } from '../support/jobs.js';

let constructed = 0;

@Injectable()
class Catalog {
  failures = [];
  nameOf(id) {
    return `supplier ${id}`;
  }
}

@QueuetyJob('import_products')
class ImportProducts extends Dispatchable {
  tries = 5;
  timeout = 120;
  backoff = [10, 30];
  queue = 'imports';
  concurrencyGroup = 'imports';
  #secret = 'never stored';
  @Inject() private readonly catalog!: Catalog;
  constructor(
    readonly supplierId,
    readonly since = new Date(5),
  ) {
    super();
    constructed += this.#secret ? 1 : 0;
  }
  handle(job) {
    if (this.supplierId < 0) fail();
    return [this.catalog.nameOf(this.supplierId), this.since, this.timeout, job.attempt];
  }
  failed(error) {
    this.catalog.failures.push([this.supplierId, error.message]);
  }
}

const bootCatalog = (more = {}) => boot({ providers: [Catalog], ...more });

test('own properties are the payload, and the worker restores and injects them without the constructor', async () => {
  const { queuety, worker } = await bootCatalog();
  const id = await ImportProducts.dispatch(7);
  const before = constructed;
  await worker.flush({ queues: ['imports'] });
  const [job] = await queuety.list({ handler: ImportProducts, group: 'imports' });
  expect(job).toMatchObject({ id, handler: 'import_products', result: ['supplier 7', new Date(5), 120, 1] });
  expect([job.payload, constructed]).toEqual([{ supplierId: 7, since: new Date(5) }, before]);
});

test('tries beats the call, which beats every other property', async () => {
  const { queuety, worker, app } = await bootCatalog();
  const own = await ImportProducts.dispatch(-1).maxAttempts(2);
  const told = await ImportProducts.dispatch(-2).onQueue('other').backoff([7]);
  await worker.flush();
  const summary = ({ queue, maxAttempts, availableAt, errors }) => [queue, maxAttempts, availableAt - errors[0].at];
  expect(summary(await queuety.find(own))).toEqual(['imports', 5, 10_000]);
  expect(summary(await queuety.find(told))).toEqual(['other', 5, 7_000]);
  await queuety.cancel(told);
  expect(await worker.flush({ ignoreDelays: true })).toBe(4);
  expect(app.get(Catalog).failures).toEqual([[-1, 'boom']]);
});

test('the properties of a class also hold for a job that is dispatched by its name', async () => {
  const { queuety, worker } = await bootCatalog();
  const id = await queuety.dispatch('import_products', { supplierId: 7 });
  await worker.flush();
  expect(await queuety.find(id)).toMatchObject({ status: 'completed', queue: 'imports', maxAttempts: 5 });
});

test('settings may be getters, functions, or come from the constructor', async () => {
  @QueuetyJob()
  class Sync extends Dispatchable {
    backoff = (attempt, error) => attempt * error.message.length * this.tenant;
    constructor(readonly tenant) {
      super();
      this.concurrencyGroup = `tenant:${tenant}`;
    }
    get queue() {
      return `queue-${this.tenant}`;
    }
    handle() {
      fail();
    }
  }
  const { queuety, worker } = await boot();
  await Sync.dispatch(3);
  await worker.flush();
  const [job] = await queuety.list({ group: 'tenant:3' });
  expect([job.handler, job.queue, job.availableAt - job.errors[0].at]).toEqual(['Sync', 'queue-3', 12_000]);
});

test('dispatchIf, dispatchUnless, dispatchSync, unique and batch take job classes', async () => {
  const { queuety } = await bootCatalog();
  expect([ImportProducts.dispatchIf(0, 1), ImportProducts.dispatchUnless('yes', 2)]).toEqual([null, null]);
  const id = await ImportProducts.dispatchIf(true, 3).unique();
  expect(await ImportProducts.dispatchUnless(false, 3).unique()).toBe(id);
  expect((await ImportProducts.dispatchSync(4))[0]).toBe('supplier 4');
  await expect(queuety.dispatchSync(new ImportProducts(-1))).rejects.toThrow('boom');
  await queuety.batch([new ImportProducts(5)]);
  expect((await queuety.list()).map((job) => job.payload.supplierId)).toEqual([5, 3]);
});

test('a subclass has its own name, and inherits what is injected, scoped or optional', async () => {
  @Injectable({ scope: Scope.REQUEST })
  class Current {
    constructor(@Inject(REQUEST) readonly job) {}
  }
  @QueuetyJob()
  class Reimport extends ImportProducts {
    @Inject() current!: Current;
    @Optional() @Inject('absent') absent;
    handle(job) {
      return [super.handle(job)[0], this.current.job.id, this.absent];
    }
  }
  const { queuety, worker } = await boot({ providers: [Catalog, Current] });
  const id = await Reimport.dispatch(1);
  await worker.flush();
  expect(await queuety.find(id)).toMatchObject({ handler: 'Reimport', result: ['supplier 1', id, undefined] });
});

test("a job class may keep Nest's logger in a field, as providers do", async () => {
  @QueuetyJob()
  class Chatty extends Dispatchable {
    private readonly logger = new Logger('Chatty');
    handle() {
      this.logger.log('hello');
    }
  }
  const { worker, logs } = await boot();
  await Chatty.dispatch();
  await worker.flush({ throwOnFailure: true });
  expect(logs).toContain('log: hello');
});

test('a dependency that no module provides fails the attempt by name', async () => {
  const { worker } = await boot();
  await ImportProducts.dispatch(1);
  await expect(worker.flush({ throwOnFailure: true })).rejects.toThrow('ImportProducts.catalog cannot be injected');
});

test('a stored payload cannot change the prototype, a method, a setting or what is injected', async () => {
  const { queuety, worker, query } = await bootCatalog();
  const id = await ImportProducts.dispatch(1);
  const payload =
    '{"supplierId":2,"catalog":1,"handle":1,"timeout":1,"__proto__":{"since":1},"constructor":{"prototype":{"since":1}}}';
  await query(`UPDATE @jobs SET payload = '${payload}'`);
  await worker.flush();
  expect(await queuety.result(id)).toEqual(['supplier 2', undefined, 120, 1]);
  expect({}.since).toBeUndefined();
});

test('only a decorated class can be dispatched or rebuilt, and only one has each name', async () => {
  class Undecorated extends ImportProducts {}
  const { queuety, worker } = await bootCatalog();
  await expect(Undecorated.dispatch(1)).rejects.toThrow(/Undecorated.*@QueuetyJob\(\)/);
  await queuety.batch(['Undecorated', 'Catalog', 'Object', '__proto__'].map((handler) => ({ handler })));
  expect([await worker.flush(), (await queuety.stats()).pending]).toEqual([0, 4]);
  expect(() => QueuetyJob('import_products')(Undecorated)).toThrow(/ImportProducts and Undecorated/);
});

test('the statics need one running app, except inside a job, where they use its own', async () => {
  @QueuetyJob()
  class Parent extends Dispatchable {
    async handle() {
      await ImportProducts.dispatch(1).delay('1h');
    }
  }
  expect(() => Parent.dispatch()).toThrow(/No Nest app.*queuety\.dispatch\(new Parent/);
  const [first, second] = [await boot(), await boot()];
  expect(() => Parent.dispatch()).toThrow(/2 Nest apps.*queuety\.dispatch\(new Parent/);
  await second.queuety.dispatch(new Parent());
  await second.worker.flush({ throwOnFailure: true });
  await second.queuety.dispatchSync(new Parent());
  expect([(await first.queuety.stats()).pending, (await second.queuety.stats()).pending]).toEqual([0, 2]);
  await second.close();
  expect(await first.queuety.find(await Parent.dispatch())).toMatchObject({ handler: 'Parent' });
});
