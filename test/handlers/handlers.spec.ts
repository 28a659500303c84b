import { expect, test } from '@jest/globals';
import { Inject, Injectable, Module, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Priority, QueuetyHandler } from '../../lib/index.js';
import { boot } from '../support/app.js';
import { afterNextLook, brisk, fail, items, succeed } from '../support/jobs.js';
import { gate, until } from '../support/waiting.js';

@Injectable()
class Mailer {
  queue = 'unset';
  onModuleInit() {
    this.queue = 'emails';
  }
}

@QueuetyHandler('send_email', { queue: 'decorated', priority: Priority.High, maxAttempts: 5 })
class SendEmail {
  constructor(private readonly mailer: Mailer) {}
  config() {
    return { queue: this.mailer.queue };
  }
  handle(payload, job) {
    const { id, handler, queue, attempt, maxAttempts, createdAt, scheduledFor } = job;
    return {
      payload,
      same: job.payload === payload,
      id,
      handler,
      queue,
      attempt,
      maxAttempts,
      createdAt,
      scheduledFor,
    };
  }
}

@Module({ providers: [Mailer, SendEmail] })
class MailModule {}

const positive = (wrap = (result) => result) => ({
  '~standard': {
    version: 1,
    vendor: 'test',
    validate: ({ n }) =>
      wrap(n > 0 ? { value: { n: Number(n) } } : { issues: [{ path: ['n'], message: 'too small' }] }),
  },
});

test('a handler in any module is found, injected, and told about its job', async () => {
  const { queuety, worker } = await boot({ imports: [MailModule] });
  const id = await queuety.dispatch(SendEmail, { to: 'a' });
  await worker.flush();
  expect(await queuety.result(id)).toEqual({
    ...{ payload: { to: 'a' }, same: true, id, handler: 'send_email', queue: 'emails', attempt: 1, maxAttempts: 5 },
    ...{ createdAt: (await queuety.find(id)).createdAt, scheduledFor: null },
  });
  expect(await queuety.list({ handler: SendEmail })).toHaveLength(1);
});

test.each([
  ['has', [MailModule]],
  ['lacks', []],
])('the call beats config(), the decorator and the module, when the dispatcher %s the handler', async (_, imports) => {
  const { worker, tables } = await boot({
    imports: [MailModule],
    handlers: { ok: succeed },
    options: { maxAttempts: 7 },
  });
  const { queuety } = await boot({ tables, imports, options: { maxAttempts: 7 } });
  await queuety.dispatch('send_email');
  await queuety.dispatch(SendEmail);
  await queuety.dispatch('send_email').onQueue('default').withPriority(Priority.Low).maxAttempts(3);
  await queuety.dispatch('ok');
  expect(await worker.flush({ queues: ['emails'] })).toBe(2);
  await worker.flush();
  expect((await queuety.list()).reverse().map((job) => [job.queue, job.priority, job.maxAttempts])).toEqual([
    ['emails', 2, 5],
    ['emails', 2, 5],
    ['default', 0, 3],
    ['default', 0, 7],
  ]);
});

test("a handler's attempts, backoff and timeout hold for a job from a dispatcher that lacks it", async () => {
  const config = { maxAttempts: 2, backoff: ['1h'], timeout: '20ms' };
  const late = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
  const { worker, tables } = await boot({ handlers: { late: [late, config] } });
  const { queuety } = await boot({ tables });
  const id = await queuety.dispatch('late');
  await worker.flush();
  const job = await queuety.find(id);
  expect([job.maxAttempts, job.errors[0].name, job.availableAt - job.errors[0].at]).toEqual([
    2,
    'TimeoutError',
    3_600_000,
  ]);
});

test("the pause of a handler's queue holds for a job from a dispatcher that lacks it", async () => {
  const { worker, tables } = await boot({ imports: [MailModule] });
  const { queuety } = await boot({ tables });
  await queuety.pause('emails');
  await queuety.dispatch('send_email');
  expect(await worker.flush()).toBe(0);
  await Promise.all([queuety.resume('emails'), queuety.pause('default'), queuety.dispatch('send_email')]);
  expect(await worker.flush()).toBe(2);
});

test('a job whose handler no worker has waits untouched, and is reported, until one has it', async () => {
  const { queuety, tables } = await boot({ handlers: { probe: succeed }, options: { worker: brisk } });
  const id = await queuety.dispatch('newer').withPriority(Priority.Urgent);
  const stored = await queuety.find(id);
  await afterNextLook(queuety);
  expect([await queuety.find(id), (await queuety.stats()).unhandled]).toEqual([stored, ['newer']]);
  await queuety.dispatch('newer').delay('1h');
  await boot({ tables, handlers: { probe: succeed, newer: (_, job) => job.attempt }, options: { worker: brisk } });
  expect([await queuety.result(id), (await queuety.stats()).unhandled]).toEqual([1, []]);
});

test('two jobs at once each have their own request-scoped providers, with the job as REQUEST', async () => {
  const { opened, open } = gate();
  const instances = new Set();
  @Injectable({ scope: Scope.REQUEST })
  class Current {
    constructor(@Inject(REQUEST) readonly job) {}
  }
  @QueuetyHandler('scoped')
  class Scoped {
    constructor(private readonly current: Current) {}
    async handle() {
      instances.add(this).add(this.current);
      await opened;
      return this.current.job.id;
    }
  }
  const { queuety } = await boot({ providers: [Current, Scoped], options: { worker: brisk } });
  const ids = await queuety.batch(items('scoped', 2));
  await until(() => instances.size === 4);
  open();
  expect(await Promise.all(ids.map((id) => queuety.result(id)))).toEqual(ids);
});

test.each([
  ['below', [QueuetyHandler('scoped'), Injectable({ scope: Scope.REQUEST })]],
  ['above', [Injectable({ scope: Scope.REQUEST }), QueuetyHandler('scoped')]],
])('with its decorator %s @Injectable(), a scoped handler is new for each attempt', async (_, decorators) => {
  const instances = new Set();
  class Scoped {
    handle() {
      instances.add(this);
      fail();
    }
  }
  for (const decorate of decorators) decorate(Scoped);
  const { queuety, worker } = await boot({ providers: [Scoped] });
  await queuety.dispatch('scoped');
  await worker.flush({ ignoreDelays: true });
  expect(instances.size).toBe(3);
});

test('a handler may be provided under another token, by a factory, or twice', async () => {
  const handler = (name) => {
    @QueuetyHandler(name)
    class Named {
      handle() {}
    }
    return Named;
  };
  const [Aliased, Made, Tokened] = ['aliased', 'made', 'tokened'].map(handler);
  const { queuety, worker } = await boot({
    imports: [MailModule],
    providers: [
      ...[Mailer, SendEmail, Aliased, { provide: 'alias', useExisting: Aliased }],
      ...[
        { provide: 'made', useFactory: async () => new Made() },
        { provide: 'token', useClass: Tokened },
      ],
    ],
  });
  await queuety.batch(['aliased', 'made', 'tokened', 'send_email'].map((handler) => ({ handler })));
  expect(await worker.flush({ throwOnFailure: true })).toBe(4);
});

test('register() adds a class or a function to a worker that is already running', async () => {
  @Injectable()
  class ByHand {
    constructor(private readonly mailer: Mailer) {}
    handle() {
      return this.mailer.queue;
    }
  }
  const { queuety } = await boot({ imports: [MailModule], options: { worker: { pollInterval: '1h' } } });
  const waiting = await queuety.dispatch('function', 2);
  queuety.register('function', (n) => n * 2);
  queuety.register('class', ByHand, { queue: 'manual' });
  expect(await queuety.result(waiting, { timeout: 20 })).toBe(4);
  expect(await queuety.result(await queuety.dispatch(ByHand), { timeout: 20 })).toBe('emails');
  expect(() => queuety.register('send_email', succeed)).toThrow(/SendEmail.*'send_email'/);
});

test('two handlers with one name stop the boot', async () => {
  @QueuetyHandler('send_email')
  class Rival {
    handle() {}
  }
  await expect(boot({ providers: [Mailer, SendEmail, Rival] })).rejects.toThrow(/SendEmail and Rival.*'send_email'/);
});

test('a handler with no handle(), or with a bad config, stops the boot by name', async () => {
  @QueuetyHandler('bad')
  class BadConfig {
    config() {
      return { retries: 3 };
    }
    handle() {}
  }
  @QueuetyHandler('misnamed')
  class Misnamed {
    process() {}
  }
  expect(() => QueuetyHandler('a', { timeout: 'long' })(class Slow {})).toThrow(/timeout.*Slow.*'long'/);
  await expect(boot({ providers: [BadConfig] })).rejects.toThrow(/'retries'.*BadConfig/);
  await expect(boot({ providers: [Misnamed] })).rejects.toThrow(/Misnamed.*handle/);
});

test.each([
  ['synchronous', positive()],
  ['asynchronous', positive((result) => Promise.resolve(result))],
])('a %s schema refuses a payload at dispatch, and buries one that came from elsewhere', async (_, schema) => {
  const { queuety, worker, tables } = await boot({ handlers: { typed: [(payload) => payload, { schema }] } });
  await expect(queuety.dispatch('typed', { n: 0 })).rejects.toThrow('payload.n: too small');
  await expect(queuety.batch([1, 0].map((n) => ({ handler: 'typed', payload: { n } })))).rejects.toThrow('too small');
  await expect(queuety.dispatchSync('typed', { n: 0 })).rejects.toThrow('too small');
  const other = await boot({ tables });
  await other.queuety.batch([0, '2'].map((n) => ({ handler: 'typed', payload: { n } })));
  await worker.flush();
  expect(await queuety.list()).toMatchObject([
    { status: 'completed', result: { n: 2 } },
    { status: 'buried', attempts: 1, errors: [{ message: expect.stringContaining('too small') }] },
  ]);
});
