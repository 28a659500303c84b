import { hash } from 'node:crypto';
import { declarationOf } from '../handlers/decorators.js';
import { hasMethod } from '../handlers/registration.js';
import type { Registry } from '../handlers/registry.js';
import { applySettings, checkPayload, type Defaults, type Settings, storeSettings } from '../handlers/settings.js';
import { QueuetyError } from '../job/errors.js';
import type { JobOptions } from '../job/job-options.js';
import { canonical, decode } from '../job/payload.js';
import type { NewJob } from '../store/operations/insert.js';
import { Flag } from '../store/rows.js';
import type { JobRequest, Told } from './job-request.js';
import type { Origin } from './outbox.js';

const NO_SETTINGS: Settings = {};
const NO_OPTIONS: JobOptions = {};

/** Turns what a caller asked for into what is stored, with the handler's config where this process has it. */
export class JobFactory {
  constructor(
    private readonly registry: Registry,
    private readonly defaults: Defaults,
  ) {}

  /** Checks the payloads against the schemas that are known here. A promise only where a schema is asynchronous. */
  check(requests: readonly JobRequest[]): Promise<unknown> | undefined {
    let checks: unknown[] | undefined;
    for (const request of requests) {
      const { schema } = request.instance?.settings ?? this.handlerOf(request).settings;
      if (!schema) continue;
      const checked = new Promise((resolve) =>
        resolve(checkPayload(schema, decode(request.payload), { handler: request.handler, ErrorType: QueuetyError })),
      );
      (checks ??= []).push(checked);
    }
    return checks && Promise.all(checks);
  }

  /** `extra` is stored among the job's options. */
  make(request: JobRequest, origin: Origin, extra?: JobOptions): NewJob {
    const { handler, payload, instance } = request;
    // A job class's properties exist only on this instance, so they are stored as if the dispatch had said them.
    const told = instance
      ? ({
          ...instance.settings,
          ...definedOf(request.told),
          ...(instance.tries && { maxAttempts: instance.tries }),
        } as Told)
      : request.told;
    const unique = uniqueOf(request, origin);
    const options = optionsOf(
      told,
      { ...instance?.options, ...extra },
      { context: origin.context, serialKey: unique?.untilClaim ? unique.key : undefined },
    );
    const open = {
      queue: told.queue,
      priority: told.priority,
      maxAttempts: told.maxAttempts,
      options: options ?? NO_OPTIONS,
      payload,
    };

    const { settings, isConfigured } = this.handlerOf(request);
    let config: NewJob['config'] = isConfigured ? 'applied' : 'unknown';
    let resolved;
    try {
      resolved = applySettings(open, { name: handler, settings: isConfigured ? settings : NO_SETTINGS }, this.defaults);
    } catch {
      // A key function threw. The worker tries it again and buries this job alone, so the rest of a batch is stored.
      config = 'pending';
      resolved = applySettings(open, { name: handler, settings: NO_SETTINGS }, this.defaults);
    }
    const isOpen = config !== 'applied';
    return {
      handler,
      queue: resolved.queue,
      priority: resolved.priority,
      maxAttempts: isOpen ? (told.maxAttempts ?? null) : resolved.maxAttempts,
      limits: resolved.limits,
      config,
      flags: isOpen
        ? Flag.Unconfigured |
          (told.queue === undefined ? Flag.OpenQueue : 0) |
          (told.priority === undefined ? Flag.OpenPriority : 0)
        : 0,
      payload,
      options,
      delay: told.delay,
      unique,
    };
  }

  private handlerOf({ handler, type, instance }: JobRequest): { settings: Settings; isConfigured: boolean } {
    if (instance) return { settings: NO_SETTINGS, isConfigured: true };
    const registration = this.registry.get(handler);
    const declaration = declarationOf(type);
    // With no instance, a job class's properties are left for the worker to find out.
    if (registration?.complete || declaration?.isJobClass) return { settings: NO_SETTINGS, isConfigured: false };
    // A class that is imported here and is no provider cannot have its `config()` called.
    return (
      registration ?? {
        settings: declaration?.settings ?? NO_SETTINGS,
        isConfigured: !!declaration && !hasMethod(type!, 'config'),
      }
    );
  }
}

function definedOf<T extends object>(object: T): Partial<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;
}

function optionsOf(
  told: Told,
  options: JobOptions,
  { context, serialKey }: { context?: string; serialKey?: string },
): JobOptions | null {
  storeSettings(told, options);
  if (context !== undefined) options.context = context;
  if (told.after?.length) options.dependsOn = told.after;
  // Its key is free while it runs, so this is what keeps the next job with that key from running beside it.
  if (serialKey) options.rules = [{ kind: 'concurrency', key: `unique:${serialKey}`, max: 1 }];
  for (const key in options) if (options[key as keyof JobOptions] !== undefined) return options;
  return null;
}

function uniqueOf({ handler, payload, told: { unique } }: JobRequest, { scope }: Origin): NewJob['unique'] {
  if (!unique) return undefined;
  const identity =
    unique.key === undefined
      ? `${canonical(payload)}\n${canonical(scope ?? null)}`
      : `key ${JSON.stringify(unique.key)}`;
  const replace = unique.replace ?? false;
  return {
    key: hash('sha256', `${handler}\n${identity}`, 'base64url').slice(0, 24),
    untilClaim: replace || unique.while === 'pending',
    replace,
  };
}
