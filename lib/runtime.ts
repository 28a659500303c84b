import { AsyncLocalStorage } from 'node:async_hooks';
import type { ModuleRef, ModulesContainer } from '@nestjs/core';
import { getDataSourceToken } from '@nestjs/typeorm';
import type { DataSource } from 'typeorm';
import { Dispatcher } from './dispatch/dispatcher.js';
import { Providers } from './handlers/providers.js';
import { Registry } from './handlers/registry.js';
import { Inspector } from './inspect/inspector.js';
import { ResultWaiter } from './inspect/result-waiter.js';
import { QueuetyError } from './job/errors.js';
import { JobEvents } from './job/events.js';
import type { Telemetry } from './job/telemetry.js';
import type { ModuleSettings } from './queuety.options.js';
import type { QueuetyService } from './queuety.service.js';
import { Scheduler } from './schedules/scheduler.js';
import { Store } from './store/store.js';
import { Wake } from './store/wake.js';
import { subscribeListeners } from './telemetry/on-queuety-event.js';
import { registerMetrics } from './telemetry/prometheus.js';
import { loadTracer } from './telemetry/tracing.js';
import { QueuetyWorker } from './worker/queuety.worker.js';
import type { WorkerParts } from './worker/worker-parts.js';

/** Provider tokens. Strings, so that they are the same in the ESM and CommonJS builds. */
export const RUNTIME = 'queuety:runtime';
export const SERVICE = 'queuety:service';

/** The parts that need the data source. */
interface Connected {
  store: Store;
  dispatcher: Dispatcher;
  scheduler: Scheduler;
  inspector: Inspector;
  results: ResultWaiter;
}

/**
 * One app's parts, wired together. Each is made on first use, since another module's hook may dispatch before ours has
 * run, and a test may never call `init()`.
 */
export class Runtime {
  readonly registry: Registry;
  readonly worker: QueuetyWorker;
  private readonly events = new JobEvents();
  private readonly telemetry: Telemetry = {};
  private readonly detached = AsyncLocalStorage.snapshot();
  private connected?: Connected;
  private opening?: Promise<void>;
  private workerParts?: Promise<WorkerParts>;
  private removeMetrics?: () => void;

  constructor(
    readonly settings: ModuleSettings,
    private readonly moduleRef: ModuleRef,
    modules: ModulesContainer,
  ) {
    const onChange = () => this.connected?.store.announcer.announce(Object.assign(new Wake(), { survey: true }));
    this.registry = new Registry(new Providers(modules, moduleRef), onChange);
    this.worker = new QueuetyWorker({ options: settings.worker, ready: () => this.readyToWork() });
  }

  /** The app's own, which may be of the other build than the code that asks. */
  get service(): QueuetyService {
    return this.moduleRef.get<QueuetyService>(SERVICE);
  }

  get parts(): Connected {
    return (this.connected ??= this.connect());
  }

  /** Checks the tables, finds what the app has decorated and sets up telemetry. */
  open(): Promise<void> {
    return (this.opening ??= this.detached(async () => {
      const { store, scheduler, inspector } = this.parts;
      this.registry.names();
      scheduler.declared();
      subscribeListeners(this.registry.providers, this.events);
      await store.open();
      this.telemetry.tracer = loadTracer();
      if (!this.settings.prometheus) return;
      const metrics = registerMetrics(this.settings.prometheus, async () => (await inspector.overview()).queues);
      ({ observe: this.telemetry.observe, remove: this.removeMetrics } = metrics);
    }));
  }

  /** Closes the queue's own connections. Later calls use the app's, for as long as its data source is open. */
  async close(): Promise<void> {
    await this.worker.close();
    this.removeMetrics?.();
    if (!this.connected) return;
    this.connected.results.close();
    await this.connected.dispatcher.idle();
    await this.connected.store.close();
  }

  private connect(): Connected {
    const { settings, registry, telemetry, detached } = this;
    const store = new Store(this.findDataSource(), { ...settings, detached }, this.events);
    const dispatcher = new Dispatcher({ store, registry, telemetry }, settings);
    return {
      store,
      dispatcher,
      scheduler: new Scheduler(store, registry, dispatcher),
      inspector: new Inspector(store, registry),
      results: new ResultWaiter(store),
    };
  }

  private findDataSource(): DataSource {
    const name = this.settings.dataSource;
    const which = name === undefined ? 'a default TypeORM data source' : `the TypeORM data source '${name}'`;
    let dataSource: DataSource | undefined;
    try {
      dataSource = this.moduleRef.get<DataSource>(getDataSourceToken(name), { strict: false });
    } catch (cause) {
      const remedy = `Import TypeOrmModule.forRoot(${name === undefined ? '' : `{ name: '${name}' }`}), or set the dataSource option to the name of the one to use.`;
      throw new QueuetyError(`QueuetyModule needs ${which}, and the app has none. ${remedy}`, { cause });
    }
    if (dataSource?.isInitialized) return dataSource;
    throw new QueuetyError(
      `QueuetyModule needs ${which}, and it is not initialised. Use Queuety from onModuleInit or later, with manualInitialization off.`,
    );
  }

  private readyToWork(): Promise<WorkerParts> {
    const prepare = async (): Promise<WorkerParts> => {
      const { registry, events, telemetry, settings } = this;
      const { store, scheduler, dispatcher } = this.parts;
      await this.open();
      await registry.configure();
      await scheduler.saveDeclared();
      const middleware = settings.middleware.map((each) =>
        typeof each === 'function' ? registry.providers.findOrCreate(each) : () => each,
      );
      const dispatchesSent = async () => {
        // A dispatch that nobody awaits is sent a moment after the call.
        await Promise.resolve();
        await dispatcher.idle();
      };
      return { store, registry, events, telemetry, settings, middleware, scheduler, dispatchesSent, app: this.service };
    };
    return (this.workerParts ??= this.detached(prepare).catch((error: unknown) => {
      this.workerParts = undefined;
      throw error;
    }));
  }
}
