import { declarationOf } from '../handlers/decorators.js';
import type { Class, HandlerClass, HandlerConfig, JobName, PayloadOf } from '../handlers/handler.js';
import { takeApart, type TakenApart } from '../handlers/job-class.js';
import { SETTING_PARSERS } from '../handlers/settings.js';
import { parseStaticBackoff, type StaticBackoff } from '../job/backoff.js';
import { type Duration, parseDelay } from '../job/duration.js';
import { QueuetyError } from '../job/errors.js';
import {
  asGiven,
  oneOf,
  parseBoolean,
  type Parsed,
  parseId,
  parseKey,
  parseObject,
  type Parser,
  refuse,
} from '../job/input.js';
import type { JobContext } from '../job/job-context.js';
import { encode } from '../job/payload.js';

/** When two jobs count as the same, and what the second dispatch does. */
export interface UniqueOptions {
  /** Stands in for both the payload and the context. It is still the handler's own. */
  key?: string | number;
  /** `'pending'` frees the key at the job's claim: one more job can then wait behind a running one. */
  while?: 'pending';
  /** Puts this payload and delay on the pending job (debounce). Implies `while: 'pending'`. */
  replace?: boolean;
}

/** What a `PendingJob`'s methods set, as the keys of a list's item. */
export interface ItemOptions extends Pick<
  HandlerConfig,
  'queue' | 'priority' | 'maxAttempts' | 'timeout' | 'rateLimit' | 'concurrencyLimit' | 'costUnits'
> {
  delay?: Duration | Date;
  backoff?: StaticBackoff;
  unique?: boolean | UniqueOptions;
  after?: number | readonly number[];
  rateLimitKey?: string | number;
  concurrencyGroup?: string | number;
}

/** An instance of a class with `@QueuetyJob()`. */
export interface JobInstance {
  handle(job: JobContext): unknown;
}

type WithPayload<Target> = { handler: Target } & (undefined extends PayloadOf<Target>
  ? { payload?: PayloadOf<Target> }
  : { payload: PayloadOf<Target> });
type Named<Name = JobName> = Name extends string ? WithPayload<Name> : never;

/** One job of a `batch()`, a chain or a tracked batch. */
export type JobItem = NamedItem | (ItemOptions & { handler: HandlerClass; payload?: unknown });
export type NamedItem = JobInstance | (ItemOptions & Named);

/** A list of jobs, in which an item that names its handler by class must have that class's payload. */
export type JobItems<Items extends readonly JobItem[]> = Items & {
  [Index in keyof Items]: Items[Index] extends { handler: infer Type extends HandlerClass }
    ? WithPayload<Type>
    : unknown;
};

const UNIQUE_PARSERS = { key: parseKey, while: oneOf(['pending']), replace: parseBoolean };

const parseUnique: Parser<Parsed<typeof UNIQUE_PARSERS> | false> = (value, label) =>
  typeof value === 'object' ? parseObject(value, UNIQUE_PARSERS, label) : parseBoolean(value, label) && {};

const parseParents: Parser<number[]> = (value, label) => [
  ...new Set(Array.from(Array.isArray(value) ? value : [value], (id) => parseId(id, `Each id of ${label}`))),
];

const { queue, priority, maxAttempts, timeout, rateLimit, concurrencyLimit, costUnits } = SETTING_PARSERS;
export const TOLD_PARSERS = {
  ...{ queue, priority, maxAttempts, timeout, rateLimit, concurrencyLimit, costUnits },
  backoff: parseStaticBackoff,
  rateLimitKey: parseKey,
  concurrencyGroup: parseKey,
  delay: parseDelay,
  unique: parseUnique,
  after: parseParents,
};
const ITEM_PARSERS = { handler: asGiven, payload: asGiven, ...TOLD_PARSERS };

/** What the dispatch call said. */
export type Told = Parsed<typeof TOLD_PARSERS>;

/** One job as its caller asked for it. The payload is encoded at the call, so later changes to it do not count. */
export interface JobRequest {
  handler: string;
  payload: string | null;
  told: Told;
  /** The handler or job class, where the caller gave one. */
  type?: Class;
  /** The job instance, and what its properties say. */
  instance?: TakenApart & { job: object };
}

export interface RequestRules {
  maxPayloadBytes: number;
  nameOf(target: unknown): string;
}

export function requestJob(target: unknown, payload: unknown, rules: RequestRules): JobRequest {
  if (typeof target !== 'object' || target === null) {
    const handler = rules.nameOf(target);
    return {
      handler,
      payload: encode(payload, rules.maxPayloadBytes),
      told: {},
      type: typeof target === 'function' ? (target as Class) : undefined,
    };
  }
  const type = target.constructor as Class | undefined;
  if (!type || type.name === 'Object')
    return refuse('The job', "a handler's name, a handler class or an instance of a job class", target);
  const handler = rules.nameOf(type);
  if (!declarationOf(type)?.isJobClass)
    throw new QueuetyError(`${type.name} is a handler, so dispatch its class and a payload, not an instance.`);
  if (payload !== undefined) throw new QueuetyError(`A ${type.name} is its own payload, so dispatch it with no other.`);
  const parts = takeApart(target);
  return {
    handler,
    payload: encode(parts.payload, rules.maxPayloadBytes, type.name),
    told: {},
    type,
    instance: { ...parts, job: target },
  };
}

/** An error says which item was wrong. */
export function requestJobs(items: unknown, rules: RequestRules, label: string): JobRequest[] {
  if (!Array.isArray(items)) return refuse(`The jobs of ${label}`, 'an array', items);
  return Array.from(items, (item: unknown, index) => {
    try {
      if (typeof (item as Partial<JobInstance> | null | undefined)?.handle === 'function')
        return requestJob(item, undefined, rules);
      const told = parseObject(item ?? null, ITEM_PARSERS, 'the item');
      const request = requestJob(told.handler, told.payload, rules);
      request.told = told;
      return request;
    } catch (error) {
      throw error instanceof QueuetyError ? new QueuetyError(`Item ${index} of ${label}: ${error.message}`) : error;
    }
  });
}
