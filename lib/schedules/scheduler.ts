import type { Dispatcher } from '../dispatch/dispatcher.js';
import { requestJob } from '../dispatch/job-request.js';
import { declarationOf, jobClasses } from '../handlers/decorators.js';
import type { Class, HandlerFunction } from '../handlers/handler.js';
import type { Provider } from '../handlers/providers.js';
import type { Registry } from '../handlers/registry.js';
import { QueuetyError } from '../job/errors.js';
import { asGiven, parseName, parseObject, show } from '../job/input.js';
import { saveSchedule, type StoredSchedule, type TickPlanner } from '../store/operations/schedules.js';
import type { Store } from '../store/store.js';
import { schedulesOf } from './schedule.decorator.js';
import { dueTicks, tickAfter, TIMING_PARSERS, toTiming } from './timing.js';

/** Finds the decorated schedules, stores schedules, and says which jobs a due one makes. */
export class Scheduler {
  private found?: Map<string, StoredSchedule>;

  constructor(
    private readonly store: Store,
    private readonly registry: Registry,
    private readonly dispatcher: Dispatcher,
  ) {}

  /** The names of this process's decorated schedules. The first call registers a handler for each decorated method. */
  declared(): string[] {
    if (!this.found) {
      this.found = new Map();
      for (const provider of this.registry.providers.distinct())
        if (!declarationOf(provider.type)?.isJobClass) this.discover(provider.type, provider);
      for (const type of jobClasses.values()) this.discover(type);
    }
    return [...this.found.keys()];
  }

  /** Makes the stored schedules follow this process's code. */
  async saveDeclared(): Promise<void> {
    for (const name of this.declared()) await this.save(this.found!.get(name)!);
  }

  async schedule(name: unknown, options: unknown): Promise<void> {
    const stored = parseName(name, 'The name of a schedule');
    const label = `the schedule ${show(stored)}`;
    if (this.declared().includes(stored))
      throw new QueuetyError(
        `${show(stored)} is the name of a @QueuetySchedule(). Change that, or choose another name.`,
      );
    const parsed = parseObject(options, { ...TIMING_PARSERS, handler: asGiven }, label);
    const timing = toTiming(parsed, label);
    const request = requestJob(
      this.registry.nameOf(parsed.handler, `handler in ${label}`),
      parsed.payload,
      this.dispatcher,
    );
    const { context = null } = this.dispatcher.origin();
    await this.dispatcher.factory.check([request]);
    await this.save({
      name: stored,
      timing,
      decorated: false,
      handler: request.handler,
      payload: request.payload,
      context,
    });
  }

  readonly plan: TickPlanner = ({ name, handler, timing, payload, context }, times) => {
    const { ticks, nextAt } = dueTicks(timing, times);
    // Skipping and buffering are what a unique job does, with the schedule as its key.
    const unique = timing.overlap !== 'allow' && {
      key: `schedule\n${name}`,
      while: timing.overlap === 'buffer' ? ('pending' as const) : undefined,
    };
    // Of several ticks at once only one could run, and it should be the latest.
    const jobs = (unique ? ticks.slice(-1) : ticks).map((scheduledFor) =>
      this.dispatcher.factory.make(
        { handler, payload, told: { unique } },
        { context: context ?? undefined },
        { scheduledFor },
      ),
    );
    return { jobs, nextAt, lastAt: ticks.at(-1) ?? null };
  };

  private save(schedule: StoredSchedule): Promise<void> {
    return this.store.write((db) => saveSchedule(db, schedule, (now) => tickAfter(schedule.timing, now)));
  }

  private discover(type: Class, provider?: Provider): void {
    for (const { name: given, method, timing, payload } of schedulesOf(type)) {
      const declaration = declarationOf(type);
      if (method === undefined ? !declaration : !provider) {
        throw new QueuetyError(
          `@QueuetySchedule() on ${type.name} has nothing to run. Put it on a handler, on a job class or on a provider's method.`,
        );
      }
      const handler = method === undefined ? declaration!.name : (given ?? `${type.name}.${method}`);
      const name = given ?? handler;
      if (this.found!.has(name))
        throw new QueuetyError(
          `Two schedules are named ${show(name)}. Give each @QueuetySchedule() on ${type.name} its own name.`,
        );
      if (method !== undefined) {
        const call: HandlerFunction = async (data, job) =>
          ((await provider!.supply(job)) as Record<string, HandlerFunction>)[method]!(data, job);
        this.registry.register(handler, call, undefined);
      }
      this.found!.set(name, {
        name,
        timing,
        decorated: true,
        handler,
        payload: requestJob(handler, payload, this.dispatcher).payload,
        context: null,
      });
    }
  }
}
