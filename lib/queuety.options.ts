import type { EntityManager } from 'typeorm';
import type { DispatchSettings } from './dispatch/dispatcher.js';
import type { Class } from './handlers/handler.js';
import { hasMethod } from './handlers/registration.js';
import { parseTimeout } from './handlers/settings.js';
import { parseStaticBackoff, type StaticBackoff } from './job/backoff.js';
import { type Duration, parseDuration } from './job/duration.js';
import {
  orFalse,
  parseBoolean,
  parseCount,
  parseFunction,
  parseName,
  parseObject,
  type Parser,
  parseWhole,
  refuse,
} from './job/input.js';
import type { ContextCarrier, Middleware } from './job/job-context.js';
import { DEFAULT_MAX_PAYLOAD_BYTES } from './job/payload.js';
import { DEFAULT_TABLE_PREFIX, parseTablePrefix } from './store/migrations/queuety-migrations.js';
import { parsePrometheus, type PrometheusRegistry } from './telemetry/prometheus.js';
import {
  type GivenWorkerOptions,
  parseWorkerOptions,
  toWorkerSettings,
  type WorkerOptions,
} from './worker/worker-options.js';
import type { JobSettings } from './worker/worker-parts.js';

/** The options of `QueuetyModule.forRoot()`. */
export interface QueuetyOptions {
  /** The name of the TypeORM data source. The default one if not given. */
  dataSource?: string;
  /** `'queuety_'` by default. The data source's `schema` is honoured too. */
  tablePrefix?: string;
  /** Whether to create or upgrade the tables at boot, which is the default. `false` only verifies them. */
  migrate?: boolean;
  /** How many times a job may run, the first included. 3 by default. */
  maxAttempts?: number;
  /** `'exponential'` by default: 60 s, 120 s, 240 s and so on, up to an hour. */
  backoff?: StaticBackoff;
  /** How long one attempt may run. 300 s by default; `false` means no limit. */
  timeout?: Duration | false;
  /** How long finished jobs are kept. `false` keeps them. By default `'7d'`, `'7d'` and `false`. */
  retention?: { completed?: Duration | false; cancelled?: Duration | false; buried?: Duration | false } | false;
  /** The largest payload or result. 4 MiB by default. */
  maxPayloadBytes?: number;
  /** The most `costUnits` that the running jobs of a queue or a concurrency group may add up to, across all workers. */
  budgets?: { queues?: Record<string, number>; groups?: Record<string, number> };
  /** Wraps every job, first outermost. Instances, or injectable classes. */
  middleware?: readonly (Middleware | Class<Middleware>)[];
  /** Gives the ambient `EntityManager`, which a dispatch joins while it is in a transaction. `dataSource.manager` by default. */
  transaction?: () => EntityManager | null | undefined;
  /** Carries a value, such as a tenant, from a dispatch to each attempt, hook and callback. */
  context?: ContextCarrier;
  /** Registers metrics with prom-client: on its default registry for `true`, or on the one given. */
  prometheus?: boolean | PrometheusRegistry;
  /** `false`: this process starts no worker by itself. */
  worker?: WorkerOptions | false;
}

/** Checked options, with their defaults. */
export interface ModuleSettings extends JobSettings, DispatchSettings {
  dataSource?: string;
  tablePrefix: string;
  migrate: boolean;
  middleware: (Middleware | Class<Middleware>)[];
  prometheus: boolean | PrometheusRegistry;
  startsWorker: boolean;
  worker: GivenWorkerOptions;
}

/** What the `queuety` command changes in the app that it loads. */
export interface CommandOverrides {
  /** These win over the module's worker options, and the worker is left for the command to start. */
  worker?: WorkerOptions;
  timeout?: Duration | false;
  /** `false` keeps a command that only reads from creating tables. */
  migrate?: boolean;
}

/** A global, since the app may have loaded the other of the ESM and CommonJS builds. */
export const COMMAND_OVERRIDES = Symbol.for('queuety.commandOverrides');

const WEEK_MS = 7 * 24 * 3_600_000;
const parseKept = orFalse(parseDuration);

const parseUnits: Parser<Map<string, number>> = (value, label) => {
  if (typeof value !== 'object' || !value || Symbol.iterator in value)
    return refuse(label, 'an object of names and units', value);
  return new Map(
    Object.entries(value).map(([name, units]) => [
      parseName(name, `Each name of ${label}`),
      parseCount(units, `'${name}' of ${label}`),
    ]),
  );
};

const parseMiddleware: Parser<ModuleSettings['middleware']> = (value, label) => {
  if (!Array.isArray(value)) return refuse(label, 'an array', value);
  const isUsable = (each: unknown) =>
    typeof each === 'function'
      ? hasMethod(each as Class, 'handle')
      : typeof (each as Middleware | null)?.handle === 'function';
  return value.map((each: Middleware) =>
    isUsable(each) ? each : refuse(`Each of ${label}`, 'an object or class with handle(job, next)', each),
  );
};

const parseContext: Parser<ContextCarrier> = (value, label) => {
  const { capture, run, scope } = (value ?? {}) as Partial<Record<keyof ContextCarrier, unknown>>;
  const isUsable =
    typeof capture === 'function' && typeof run === 'function' && (scope === undefined || typeof scope === 'function');
  return isUsable ? (value as ContextCarrier) : refuse(label, 'an object with capture() and run(value, fn)', value);
};

const PARSERS = {
  dataSource: parseName,
  tablePrefix: parseTablePrefix,
  migrate: parseBoolean,
  maxAttempts: parseCount,
  backoff: parseStaticBackoff,
  timeout: parseTimeout,
  retention: orFalse((value) =>
    parseObject(value, { completed: parseKept, cancelled: parseKept, buried: parseKept }, 'retention'),
  ),
  maxPayloadBytes: ((value, label) => parseWhole(value, label, [1, 2 ** 27])) satisfies Parser<number>,
  budgets: (value: unknown) => parseObject(value, { queues: parseUnits, groups: parseUnits }, 'budgets'),
  middleware: parseMiddleware,
  transaction: parseFunction<NonNullable<QueuetyOptions['transaction']>>,
  context: parseContext,
  prometheus: parsePrometheus,
  worker: orFalse((value) =>
    typeof value !== 'object' && parseBoolean(value, 'worker, unless it is an object,')
      ? {}
      : parseWorkerOptions(value, 'the worker options'),
  ),
};

export function toModuleSettings(options: unknown): ModuleSettings {
  const command = (globalThis as { [COMMAND_OVERRIDES]?: CommandOverrides })[COMMAND_OVERRIDES];
  const own = parseObject(options, PARSERS, 'the options of QueuetyModule');
  const flags = parseObject(command, PARSERS, 'the command line');
  const given = { ...own, ...flags };
  const worker = { ...own.worker, ...flags.worker };
  // Refuses a keepalive with too little headroom at boot, even where the worker is started later.
  toWorkerSettings(worker);
  return {
    dataSource: given.dataSource,
    tablePrefix: given.tablePrefix ?? DEFAULT_TABLE_PREFIX,
    migrate: given.migrate ?? true,
    maxAttempts: given.maxAttempts ?? 3,
    backoff: given.backoff ?? 'exponential',
    timeoutMs: given.timeout ?? 300_000,
    retention: given.retention === false ? {} : { completed: WEEK_MS, cancelled: WEEK_MS, ...given.retention },
    maxPayloadBytes: given.maxPayloadBytes ?? DEFAULT_MAX_PAYLOAD_BYTES,
    budgets: { queues: new Map(), groups: new Map(), ...given.budgets },
    middleware: given.middleware ?? [],
    transaction: given.transaction,
    context: given.context,
    prometheus: given.prometheus ?? false,
    startsWorker: own.worker !== false && !command,
    worker,
  };
}
