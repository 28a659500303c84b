import { Logger } from '@nestjs/common';
import { entry } from '../job/collections.js';
import { errorLine } from '../job/error-record.js';
import { QueuetyError, UnrecoverableError } from '../job/errors.js';
import { parseCount, parseObject } from '../job/input.js';
import type { JobOptions } from '../job/job-options.js';
import { decode, encode } from '../job/payload.js';
import type { OpenJob } from '../store/operations/resolve.js';
import type { Class } from './handler.js';
import { evaluateKey, SETTING_PARSERS, type Settings, storeSettings } from './settings.js';

const FIELD_PARSERS = { ...SETTING_PARSERS, tries: parseCount };
const RESERVED = Object.keys(FIELD_PARSERS);
/** Settings that cannot be stored, and that the worker needs. */
const CODE_SETTINGS = ['backoff', 'schema'] as const;

type Fields = Record<string, unknown>;

export interface InjectedProperty {
  key: string | symbol;
  token: unknown;
  optional: boolean;
}

const injectedByClass = new Map<Class, InjectedProperty[]>();

/** The properties that have Nest's `@Inject()`. */
export function injectedProperties(type: Class): InjectedProperty[] {
  return entry(injectedByClass, type, () => {
    const properties = (Reflect.getMetadata('self:properties_metadata', type) ?? []) as {
      key: string;
      type: unknown;
    }[];
    const optional = (Reflect.getMetadata('optional:properties_metadata', type) ?? []) as string[];
    return properties.map(({ key, type: token }) => ({ key, token, optional: optional.includes(key) }));
  });
}

function isData(type: Class, key: string): boolean {
  return !Object.hasOwn(FIELD_PARSERS, key) && !injectedProperties(type).some((property) => property.key === key);
}

export interface TakenApart {
  payload: Fields;
  /** With the keys evaluated. */
  settings: Settings;
  tries?: number;
  options: Pick<JobOptions, 'fields' | 'functionFields' | 'loggers'>;
}

/** Splits a job instance into its payload and its settings. */
export function takeApart(job: object): TakenApart {
  const type = job.constructor as Class;
  const payload: Fields = {};
  let loggers: JobOptions['loggers'];
  for (const [key, value] of Object.entries(job)) {
    if (!isData(type, key)) continue;
    if (value instanceof Logger)
      (loggers ??= []).push([key, (value as unknown as { context?: string }).context ?? type.name]);
    else if (key !== '__proto__') payload[key] = value;
  }
  const given = RESERVED.flatMap((key) =>
    (job as Fields)[key] === undefined ? [] : [[key, (job as Fields)[key]] as const],
  );
  if (given.length === 0) return { payload, settings: {}, options: { loggers } };

  const { tries, ...settings } = parseObject(Object.fromEntries(given), FIELD_PARSERS, type.name);
  for (const key of ['rateLimitKey', 'concurrencyGroup'] as const) {
    if (settings[key] !== undefined)
      settings[key] = evaluateKey(settings[key], () => payload, `${key} of ${type.name}`);
  }
  const own = given.filter(([key]) => Object.hasOwn(job, key));
  const storable = own.filter(([key, value]) => typeof value !== 'function' && key !== 'schema');
  const functionFields = CODE_SETTINGS.filter(
    (key) => own.some(([name]) => name === key) && !storable.some(([name]) => name === key),
  );
  if (functionFields.length > 0) blankOf(type);
  const options = {
    loggers,
    fields: storable.length > 0 ? encode(Object.fromEntries(storable), Infinity)! : undefined,
    functionFields: functionFields.length > 0 ? functionFields : undefined,
  };
  return { payload, settings, tries, options };
}

/** Rebuilds a job without its constructor. The payload cannot reach its prototype, its methods or what is injected. */
export function restore<T extends object>(type: Class<T>, payload: unknown, options: JobOptions): T {
  const job = Object.create(type.prototype as object) as T;
  if (options.fields) {
    for (const [key, value] of Object.entries(decode(options.fields) as Fields))
      if (Object.hasOwn(FIELD_PARSERS, key)) define(job, key, value);
  }
  fill(job, type, payload);
  return options.loggers
    ? fill(job, type, Object.fromEntries(options.loggers.map(([key, context]) => [key, new Logger(context)])))
    : job;
}

function fill<T extends object>(job: T, type: Class, payload: unknown): T {
  if (payload === undefined) return job;
  if (typeof payload !== 'object' || payload === null || Array.isArray(payload)) {
    throw new UnrecoverableError(`The payload of a ${type.name} must be an object that holds its properties.`);
  }
  for (const key of Object.keys(payload)) {
    if (!(key in (type.prototype as object)) && isData(type, key)) (job as Fields)[key] = (payload as Fields)[key];
  }
  return job;
}

function define(job: object, key: string, value: unknown): void {
  Object.defineProperty(job, key, { value, writable: true, enumerable: true, configurable: true });
}

const blanks = new Map<Class, Fields>();

/** Instance fields exist only once a constructor has run, so where no instance is at hand one is run with no arguments. */
function construct(type: Class): Fields {
  try {
    return new (type as new () => Fields)();
  } catch (error) {
    throw new QueuetyError(
      `${type.name} keeps its backoff function or schema in a field, and not in a getter, so its constructor must work with no arguments. It threw ${errorLine(error)}`,
    );
  }
}

/** Gives a job that was dispatched by name the settings and field defaults that an instance would have brought. */
export function completeFromClass(type: Class, job: OpenJob): OpenJob {
  let blank: object;
  try {
    blank = new (type as new () => object)();
  } catch {
    // Its constructor needs its arguments, so only its getters can be read.
    blank = Object.create(type.prototype as object) as object;
  }
  const { payload, settings, tries, options } = takeApart(fill(blank, type, decode(job.payload)));
  return {
    payload: encode(payload, Infinity, type.name),
    queue: job.queue ?? settings.queue,
    priority: job.priority ?? settings.priority,
    maxAttempts: tries ?? job.maxAttempts ?? settings.maxAttempts,
    options: { ...storeSettings(settings, options), ...job.options },
  };
}

function blankOf(type: Class): Fields {
  return entry(blanks, type, () => construct(type));
}

/** The schema of a job class, from a getter or a field. */
export function schemaOf(type: Class, options: JobOptions): Settings['schema'] {
  const holder = options.functionFields?.includes('schema') ? blankOf(type) : (type.prototype as Fields);
  return holder.schema as Settings['schema'];
}

/** The backoff function of a restored job, from a getter or a field, with the job's data and services on `this`. */
export function backoffOf(job: object, options: JobOptions): Settings['backoff'] {
  const holder = options.functionFields?.includes('backoff')
    ? Object.assign(construct(job.constructor as Class), job)
    : (job as Fields);
  return typeof holder.backoff === 'function' ? (holder.backoff.bind(holder) as Settings['backoff']) : undefined;
}
