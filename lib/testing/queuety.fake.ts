import { AssertionError } from 'node:assert';
import type { Dispatchable } from '../dispatch/dispatchable.js';
import { Producer } from '../dispatch/producer.js';
import { ambient, FAKE } from '../handlers/ambient.js';
import type { Class, HandlerRef, PayloadOf } from '../handlers/handler.js';
import { nameOf } from '../handlers/registry.js';
import { type DispatchedBatch, type DispatchedJob, FakeOutbox } from './fake-outbox.js';

type PayloadFor<Target> =
  Target extends Class<infer Job extends Dispatchable> ? Omit<Job, keyof Dispatchable> : PayloadOf<Target>;
type Predicate<Target> = (payload: PayloadFor<Target>, job: DispatchedJob<PayloadFor<Target>>) => boolean;

/**
 * Stands in for `QueuetyService` in tests, with no database. It checks input as the service does, records the jobs and
 * runs none. The newest fake also receives the static dispatches of job classes, until a real app starts.
 *
 * @example Test.createTestingModule({ providers: [Orders, { provide: QueuetyService, useValue: fake }] })
 */
export class QueuetyFake extends Producer {
  /** @internal */
  readonly [FAKE] = true;
  /** @internal */
  protected outbox = new FakeOutbox();

  constructor() {
    super();
    ambient.fake = this;
  }

  /** The recorded jobs, oldest first: all of them, or one handler's. Members of chains and batches count too. */
  dispatched<Target extends HandlerRef>(handler?: Target): DispatchedJob<PayloadFor<Target>>[] {
    const name = handler === undefined ? undefined : nameOf(handler);
    return this.outbox.jobs.filter((job) => (name ?? job.handler) === job.handler) as DispatchedJob<
      PayloadFor<Target>
    >[];
  }

  /** Throws unless a job of the handler was dispatched, for which `predicate`, if given, is true. */
  assertDispatched<Target extends HandlerRef>(handler: Target, predicate?: Predicate<Target>): void {
    this.expect(this.matching(handler, predicate) > 0, `a ${predicate ? 'matching ' : ''}'${nameOf(handler)}' job`);
  }

  /** Throws unless exactly `times` such jobs were dispatched. */
  assertDispatchedTimes<Target extends HandlerRef>(
    handler: Target,
    times: number,
    predicate?: Predicate<Target>,
  ): void {
    const count = this.matching(handler, predicate);
    this.expect(
      count === times,
      `${times} ${predicate ? 'matching ' : ''}'${nameOf(handler)}' job(s), and not ${count}`,
    );
  }

  /** Throws if such a job was dispatched. */
  assertNotDispatched<Target extends HandlerRef>(handler: Target, predicate?: Predicate<Target>): void {
    this.assertDispatchedTimes(handler, 0, predicate);
  }

  /** Throws if any job was dispatched. */
  assertNothingDispatched(): void {
    this.expect(this.outbox.jobs.length === 0, 'no jobs');
  }

  /** Throws unless a chain of exactly these handlers, in this order, was dispatched. */
  assertChained(handlers: readonly HandlerRef[]): void {
    const wanted = handlers.map((handler) => nameOf(handler)).join(' → ');
    const chains = this.outbox.chains.map((jobs) => jobs.map((job) => job.handler).join(' → '));
    this.expect(chains.includes(wanted), `the chain ${wanted}`, chains);
  }

  /** Throws unless a tracked batch was dispatched, for which `predicate`, if given, is true. */
  assertBatched(predicate: (batch: DispatchedBatch) => boolean = () => true): void {
    const { batches } = this.outbox;
    this.expect(
      batches.some(predicate),
      'a matching batch',
      batches.map(({ name, jobs }) => `${name ?? 'a batch'} of ${jobs.length}`),
    );
  }

  /** Does nothing, since the fake runs no jobs. It lets an app that calls this at boot start. */
  register(): void {}

  /** Does nothing, as `register`. */
  schedule(): Promise<void> {
    return Promise.resolve();
  }

  /** Does nothing, as `register`. */
  unschedule(): Promise<boolean> {
    return Promise.resolve(false);
  }

  /** Forgets what has been recorded, and receives static dispatches again. */
  reset(): void {
    this.outbox = new FakeOutbox();
    ambient.fake = this;
  }

  private matching<Target extends HandlerRef>(handler: Target, predicate?: Predicate<Target>): number {
    return this.dispatched(handler).filter((job) => !predicate || predicate(job.payload, job)).length;
  }

  private expect(holds: boolean, wanted: string, found = this.outbox.jobs.map((job) => job.handler)): void {
    if (holds) return;
    const shown = found.length > 20 ? [...found.slice(0, 20), '…'] : found;
    throw new AssertionError({ message: `Expected ${wanted}. Dispatched: ${shown.join(', ') || 'none'}.` });
  }
}
