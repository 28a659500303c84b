import type { StandardSchemaV1 } from '@standard-schema/spec';
import { parseBackoff } from '../job/backoff.js';
import { parsePositiveDuration } from '../job/duration.js';
import { errorLine } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import { orFalse, parseCount, type Parsed, parseKey, parseName, type Parser, refuse } from '../job/input.js';
import type { JobOptions } from '../job/job-options.js';
import { type Budgets, DEFAULT_QUEUE, type Limits, rateKey, type Rule } from '../job/limits.js';
import { decode } from '../job/payload.js';
import { parsePriority, Priority } from '../job/priority.js';
import type { OpenJob, Resolution } from '../store/operations/resolve.js';

type KeyFunction = (payload: unknown) => unknown;

const parseKeySource: Parser<string | KeyFunction> = (value, label) =>
  typeof value === 'function' ? (value as KeyFunction) : parseKey(value, label);

const parseRateLimit: Parser<[number, number]> = (value, label) =>
  Array.isArray(value) && value.length === 2
    ? [parseCount(value[0], `The max of ${label}`), parsePositiveDuration(value[1], `The window of ${label}`)]
    : refuse(label, "[max, window], such as [10, '1m']", value);

const parseSchema: Parser<StandardSchemaV1> = (value, label) =>
  typeof (value as Partial<StandardSchemaV1> | null)?.['~standard']?.validate === 'function'
    ? (value as StandardSchemaV1)
    : refuse(label, 'a Standard Schema, as Zod, Valibot and ArkType make', value);

export const parseTimeout = orFalse(parsePositiveDuration);

/** The keys of `HandlerConfig`. */
export const SETTING_PARSERS = {
  queue: parseName,
  priority: parsePriority,
  maxAttempts: parseCount,
  backoff: parseBackoff,
  timeout: parseTimeout,
  rateLimit: parseRateLimit,
  rateLimitKey: parseKeySource,
  concurrencyGroup: parseKeySource,
  concurrencyLimit: parseCount,
  costUnits: parseCount,
  schema: parseSchema,
};

/** A checked `HandlerConfig`, with its durations in milliseconds. */
export type Settings = Parsed<typeof SETTING_PARSERS>;

export interface Defaults {
  maxAttempts: number;
  budgets: Budgets;
}

const STORED_SETTINGS = new Set([
  'backoff',
  'timeout',
  'rateLimit',
  'rateLimitKey',
  'concurrencyGroup',
  'concurrencyLimit',
  'costUnits',
]);

/** Copies the settings that are data, and that a job has no column for, into its options. */
export function storeSettings(settings: Settings, options: JobOptions): JobOptions {
  for (const key in settings) {
    const value = settings[key as keyof Settings];
    if (STORED_SETTINGS.has(key) && value !== undefined && typeof value !== 'function')
      (options as Record<string, unknown>)[key] = value;
  }
  return options;
}

export function hasLimits(settings: Settings): boolean {
  return !!(settings.rateLimit ?? settings.concurrencyGroup ?? settings.concurrencyLimit);
}

export function readsPayload(settings: Settings): boolean {
  return typeof settings.rateLimitKey === 'function' || typeof settings.concurrencyGroup === 'function';
}

/** The one rule of precedence: what the job was told, then its handler's settings, then the module's. */
export function applySettings(
  job: OpenJob,
  handler: { name: string; settings: Settings },
  defaults: Defaults,
): Resolution {
  const { settings } = handler;
  const queue = job.queue ?? settings.queue ?? DEFAULT_QUEUE;
  return {
    queue,
    priority: job.priority ?? settings.priority ?? Priority.Low,
    maxAttempts: job.maxAttempts ?? settings.maxAttempts ?? defaults.maxAttempts,
    limits: limitsOf(job, handler, defaults.budgets.queues.has(queue)),
  };
}

function limitsOf(
  { options, payload }: { options: JobOptions; payload: string | null },
  { name, settings }: { name: string; settings: Settings },
  hasBudget: boolean,
): Limits | null {
  if (!hasBudget && !options.rules && !hasLimits(options) && !hasLimits(settings)) return null;
  const keyOf = (setting: 'rateLimitKey' | 'concurrencyGroup') =>
    options[setting] ?? evaluateKey(settings[setting], () => decode(payload), `${setting} of '${name}'`);
  const rules: Rule[] = [];
  const group = keyOf('concurrencyGroup');
  const max = options.concurrencyLimit ?? settings.concurrencyLimit ?? null;
  if (group !== undefined || max !== null)
    rules.push({ kind: 'concurrency', key: group === undefined ? `handler:${name}` : `group:${group}`, max });
  const rate = options.rateLimit ?? settings.rateLimit;
  if (rate) rules.push({ kind: 'rate', key: rateKey(keyOf('rateLimitKey'), name), max: rate[0], windowMs: rate[1] });
  return { rules: [...rules, ...(options.rules ?? [])], group, costUnits: options.costUnits ?? settings.costUnits };
}

export function evaluateKey(
  source: string | KeyFunction | undefined,
  payload: () => unknown,
  label: string,
): string | undefined {
  if (typeof source !== 'function') return source;
  let key: unknown;
  try {
    key = source(payload());
  } catch (error) {
    throw new QueuetyError(`The function that gives the ${label} threw ${errorLine(error)}`, { cause: error });
  }
  return parseKey(key, `The ${label}`);
}

/** Gives the schema's output, or throws `ErrorType` with the issues. A promise only where the schema is asynchronous. */
export function checkPayload(
  schema: StandardSchemaV1,
  payload: unknown,
  { handler, ErrorType }: { handler: string; ErrorType: typeof QueuetyError },
): unknown {
  const unwrap = (result: StandardSchemaV1.Result<unknown>) => {
    if (!result.issues) return result.value;
    const issues = result.issues.slice(0, 10).map(({ path = [], message }) => {
      const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
      return `${['payload', ...keys].join('.')}: ${message}`;
    });
    throw new ErrorType(`The payload does not match the schema of '${handler}'. ${issues.join('; ')}`);
  };
  const result = schema['~standard'].validate(payload);
  return 'then' in result ? result.then(unwrap) : unwrap(result);
}
