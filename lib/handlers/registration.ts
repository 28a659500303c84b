import { reviveError } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import type { Batch, Job } from '../job/job.js';
import type { JobContext, KeepsJobsAlive, Middleware } from '../job/job-context.js';
import { callbackHookName, failedHookName, type JobOptions } from '../job/job-options.js';
import { decode } from '../job/payload.js';
import type { OpenJob } from '../store/operations/resolve.js';
import type { Class, Handler } from './handler.js';
import { backoffOf, completeFromClass, injectedProperties, restore, schemaOf } from './job-class.js';
import type { Provider, Providers } from './providers.js';
import type { Settings } from './settings.js';

/** What runs one attempt. */
export type Target = Handler & Partial<KeepsJobsAlive>;

/** A name that this process can run. */
export interface Registration {
  name: string;
  /** What errors call it. */
  label: string;
  type?: Class;
  settings: Settings;
  /** False while its `config()` has not been read. */
  isConfigured: boolean;
  hasFailedHook: boolean;
  isHook?: boolean;
  bind(job: JobContext, options: JobOptions): Target | Promise<Target>;
  /** Adds a job class's own settings to a job that was dispatched with no instance of it. */
  complete?(job: OpenJob): OpenJob;
  /** For what a job class holds as code. These win over `settings`. */
  schemaFor?(options: JobOptions): Settings['schema'];
  backoffFor?(target: Target, options: JobOptions): Settings['backoff'];
}

/** Calls `next` with the value, at once unless the value is a promise. Most jobs need no turn of the microtask queue. */
export function andThen<T, R>(value: T | Promise<T>, next: (value: T) => R | Promise<R>): R | Promise<R> {
  return value instanceof Promise ? value.then(next) : next(value);
}

export function hasMethod(type: Class, name: string): boolean {
  return typeof (type.prototype as Record<string, unknown> | undefined)?.[name] === 'function';
}

/** A singleton may also have the method as an arrow function in a field. */
export function provides({ type, singleton }: Provider, method: string): boolean {
  return hasMethod(type, method) || typeof (singleton as Record<string, unknown> | undefined)?.[method] === 'function';
}

export function providerRegistration(name: string, provider: Provider, settings: Settings): Registration {
  const { type, supply, singleton } = provider;
  if (singleton && !provides(provider, 'handle')) {
    throw new QueuetyError(
      `${type.name} is the handler of '${name}', but has no handle(payload, job) method. Add one.`,
    );
  }
  const bind = supply as Registration['bind'];
  return {
    name,
    label: type.name,
    type,
    settings,
    isConfigured: !provides(provider, 'config'),
    hasFailedHook: provides(provider, 'failed'),
    bind,
  };
}

interface JobInstance extends Partial<KeepsJobsAlive> {
  handle(job: JobContext): unknown;
  failed?(error: Error): unknown;
  middleware?(): Middleware[];
}

/** Shows a job instance as a handler. */
class JobClassTarget implements Handler {
  readonly keepAlive?: KeepsJobsAlive['keepAlive'];

  constructor(readonly instance: JobInstance) {
    this.keepAlive = instance.keepAlive?.bind(instance);
  }

  handle(_payload: unknown, job: JobContext): unknown {
    return this.instance.handle(job);
  }

  failed(error: Error): unknown {
    return this.instance.failed?.(error);
  }

  middleware(): Middleware[] {
    return this.instance.middleware?.() ?? [];
  }
}

export function jobClassRegistration(name: string, type: Class, providers: Providers): Registration {
  const properties = injectedProperties(type);
  return {
    name,
    label: type.name,
    type,
    settings: {},
    isConfigured: true,
    hasFailedHook: hasMethod(type, 'failed'),
    bind: (job, options) =>
      andThen(
        providers.inject(restore(type as Class<JobInstance>, job.payload, options), properties, job),
        (instance) => new JobClassTarget(instance),
      ),
    complete: (job) => completeFromClass(type, job),
    schemaFor: (options) => schemaOf(type, options),
    backoffFor: (target, options) => backoffOf((target as JobClassTarget).instance, options),
  };
}

function hookRegistration(
  name: string,
  call: (job: JobContext, subject: Job | Batch, options: JobOptions) => unknown,
): Registration {
  const bind: Registration['bind'] = (job, options) => ({
    handle: () => call(job, decode(options.subject ?? null) as Job | Batch, options),
  });
  return { name, label: name, settings: {}, isConfigured: true, hasFailedHook: false, isHook: true, bind };
}

function burial(subject: Job, payload: unknown): [Job, Error] {
  return [{ ...subject, payload }, reviveError(subject.errors.at(-1)!)];
}

export function failedHookRegistration(handler: Registration): Registration {
  return hookRegistration(failedHookName(handler.name), async (hook, subject, options) => {
    const [job, error] = burial(subject as Job, hook.payload);
    return (await handler.bind(hook, options)).failed?.(error, job.payload, job);
  });
}

export function callbackRegistration({ type, supply }: Provider): Registration {
  return hookRegistration(callbackHookName(type.name), async (hook, subject) => {
    const callback = (await supply(hook)) as { handle(...args: unknown[]): unknown };
    return 'errors' in subject
      ? callback.handle(...burial(subject, hook.payload))
      : callback.handle(subject, hook.payload);
  });
}
