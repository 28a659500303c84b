import type { EntityManager } from 'typeorm';
import { ambient } from '../handlers/ambient.js';
import type { Registry } from '../handlers/registry.js';
import type { Defaults } from '../handlers/settings.js';
import { QueuetyError } from '../job/errors.js';
import { refuse } from '../job/input.js';
import type { Batch } from '../job/job.js';
import type { ContextCarrier } from '../job/job-context.js';
import type { JobOptions } from '../job/job-options.js';
import { encode } from '../job/payload.js';
import type { Telemetry, TraceHeaders } from '../job/telemetry.js';
import { dataSourceOf, openRunnerOf } from '../store/app-transaction.js';
import { insertBatch } from '../store/operations/batches.js';
import { missingJobs, requireParents } from '../store/operations/edges.js';
import { insertChain, type NewJob } from '../store/operations/insert.js';
import { dispatchJobs } from '../store/operations/unique.js';
import type { Store, Task } from '../store/store.js';
import type { AppTransaction } from '../store/transaction-tracker.js';
import { Coalescer } from './coalescer.js';
import { JobFactory } from './job-factory.js';
import type { JobRequest } from './job-request.js';
import type { BatchSpec, Origin, Outbox } from './outbox.js';
import { runInline } from './run-inline.js';

export interface DispatchSettings extends Defaults {
  maxPayloadBytes: number;
  transaction?: () => EntityManager | null | undefined;
  context?: ContextCarrier;
}

interface Shipment<T> {
  requests: JobRequest[];
  origin: Origin;
  extra?: JobOptions;
  /** The task that stores the jobs. */
  store(jobs: NewJob[], trace?: TraceHeaders): Task<T>;
  /** Stores them instead, outside a transaction. */
  coalesce?(jobs: NewJob[]): Promise<T>;
}

/** Sends jobs to the database: in the caller's transaction if there is one, and otherwise beside other callers' jobs. */
export class Dispatcher implements Outbox {
  readonly maxPayloadBytes: number;
  readonly factory: JobFactory;
  private readonly store: Store;
  private readonly registry: Registry;
  private readonly telemetry: Telemetry;
  private readonly plain: Coalescer;
  /** Apart, so that a key which an open transaction holds never delays a job that has none. */
  private readonly unique: Coalescer;
  private inFlight = 0;
  private whenIdle: (() => void)[] = [];

  constructor(
    parts: { store: Store; registry: Registry; telemetry: Telemetry },
    private readonly settings: DispatchSettings,
  ) {
    ({ store: this.store, registry: this.registry, telemetry: this.telemetry } = parts);
    this.maxPayloadBytes = settings.maxPayloadBytes;
    this.factory = new JobFactory(parts.registry, settings);
    this.plain = new Coalescer(parts.store, 'write');
    this.unique = new Coalescer(parts.store, 'unique');
  }

  nameOf(target: unknown): string {
    return this.registry.nameOf(target);
  }

  origin(): Origin {
    const { dataSource, transactions } = this.store;
    const { transaction, context } = this.settings;
    const runner =
      openRunnerOf(ambient.commit.getStore()) ?? openRunnerOf(transaction ? transaction() : dataSource.manager);
    // A transaction on some other data source is none of ours.
    const origin: Origin = {
      transaction: runner && dataSourceOf(runner) === dataSource ? transactions.of(runner) : undefined,
    };
    const value = context?.capture();
    if (value === undefined) return origin;
    origin.context = encode(value, this.maxPayloadBytes, 'context')!;
    origin.scope = context!.scope
      ? (encode(context!.scope(value), this.maxPayloadBytes, 'context') ?? undefined)
      : origin.context;
    return origin;
  }

  transactionOf(manager: EntityManager | null): AppTransaction | undefined {
    if (manager === null) return undefined;
    if (typeof manager?.getRepository !== 'function' || typeof manager.findOneBy !== 'function') {
      return refuse(
        'The argument of using()',
        "a transaction's EntityManager, or null",
        manager?.constructor?.name ?? manager,
      );
    }
    const runner = manager.queryRunner;
    if (runner && dataSourceOf(runner) !== this.store.dataSource) {
      throw new QueuetyError(
        "The manager given to using() belongs to another data source than Queuety's. Set the module's dataSource option to it.",
      );
    }
    if (runner?.isReleased)
      throw new QueuetyError('The transaction given to using() has already ended. Dispatch inside it.');
    return openRunnerOf(manager) && this.store.transactions.of(runner!);
  }

  sendOne(request: JobRequest, origin: Origin): Promise<number> {
    return this.ship({
      requests: [request],
      origin,
      store: (jobs) =>
        function* (db) {
          return (yield* dispatchJobs(db, jobs))[0]!;
        },
      coalesce: ([job]) => (job!.unique ? this.unique : this.plain).add(job!),
    });
  }

  async sendMany(requests: JobRequest[], origin: Origin): Promise<number[]> {
    return requests.length === 0
      ? []
      : this.ship({ requests, origin, store: (jobs) => (db) => dispatchJobs(db, jobs) });
  }

  sendChain(requests: JobRequest[], onBuried: unknown, origin: Origin): Promise<number> {
    const extra = onBuried ? { onBuried: this.registry.callbackName(onBuried, 'The catch() of a chain') } : undefined;
    return this.ship({ requests, origin, extra, store: (jobs) => (db) => insertChain(db, jobs) });
  }

  sendBatch(requests: JobRequest[], spec: BatchSpec, origin: Origin): Promise<Batch> {
    const callbacks = spec.callbacks.map(({ on, type, payload }) => ({
      on,
      payload,
      hook: this.registry.callbackName(type, `The ${on}() of a batch`),
    }));
    const store: Shipment<Batch>['store'] = (jobs, trace) => {
      const plan = { queue: spec.queue, allowFailures: spec.allowFailures, callbacks, context: origin.context, trace };
      return (db) => insertBatch(db, jobs, { name: spec.name ?? null, plan });
    };
    return this.ship({ requests, origin, store });
  }

  runInline(request: JobRequest): Promise<unknown> {
    return runInline(request, this.registry.get(request.handler), this.store);
  }

  /** Resolves once no dispatch outside a transaction is under way. */
  async idle(): Promise<void> {
    if (this.inFlight > 0) await new Promise<void>((resolve) => this.whenIdle.push(resolve));
  }

  private ship<T>(shipment: Shipment<T>): Promise<T> {
    const { tracer } = this.telemetry;
    return tracer
      ? tracer.dispatch(shipment.requests, (trace) => this.deliver(shipment, trace))
      : this.deliver(shipment);
  }

  private async deliver<T>(shipment: Shipment<T>, trace?: TraceHeaders): Promise<T> {
    const { requests, origin } = shipment;
    const extra = trace ? { ...shipment.extra, trace } : shipment.extra;
    const jobs = requests.map((request) => this.factory.make(request, origin, extra));
    const parents = jobs.some((job) => job.options?.dependsOn)
      ? jobs.flatMap((job) => job.options?.dependsOn ?? [])
      : [];
    if (origin.transaction) return this.join(origin.transaction, shipment.store(jobs, trace), { requests, parents });

    this.inFlight++;
    try {
      const checking = this.factory.check(requests);
      if (checking) await checking;
      if (parents.length > 0) await this.store.read((db) => requireParents(db, parents));
      if (shipment.coalesce) return await shipment.coalesce(jobs);
      return await this.store.run(shipment.store(jobs, trace), {
        purpose: jobs.some((job) => job.unique) ? 'unique' : 'write',
      });
    } finally {
      if (--this.inFlight === 0) for (const resolve of this.whenIdle.splice(0)) resolve();
    }
  }

  private join<T>(
    transaction: AppTransaction,
    task: Task<T>,
    { requests, parents }: { requests: JobRequest[]; parents: number[] },
  ): Promise<T> {
    const check = async () => {
      await this.factory.check(requests);
      // A parent may be newer than the transaction's snapshot, or exist only inside the transaction.
      if (parents.length > 0) parents = await this.store.read((db) => missingJobs(db, parents));
    };
    const checked: Task<T> = function* (db) {
      yield* requireParents(db, parents);
      return yield* task(db);
    };
    return this.store.join(transaction, checked, check);
  }
}
