import { types } from 'node:util';
import type { Type } from '@nestjs/common';
import { ContextIdFactory, ModuleRef, type ModulesContainer } from '@nestjs/core';
import { errorLine } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import type { JobContext } from '../job/job-context.js';
import type { Class } from './handler.js';
import type { InjectedProperty } from './job-class.js';

/** Gives an instance for one attempt: the singleton, or a promise of a new one with the job as `REQUEST`. */
export type Supplier<T> = (job: JobContext) => T | Promise<T>;

export interface Provider {
  /** The class that it was registered under or made from. */
  type: Class;
  supply: Supplier<object>;
  /** Its instance, unless it is scoped or a proxy. */
  singleton?: object;
}

type ContextId = ReturnType<typeof ContextIdFactory.create>;

/** The app's providers, as jobs need them. */
export class Providers {
  private readonly contexts = new WeakMap<JobContext, ContextId>();
  private readonly suppliers = new Map<unknown, Supplier<unknown>>();

  constructor(
    private readonly modules: ModulesContainer,
    private readonly moduleRef: ModuleRef,
  ) {}

  /** One for each class, however many modules list it. */
  all(): Provider[] {
    const found = new Map<Class, Provider>();
    for (const { token, wrapper, supply, isSingleton } of this.wrappers()) {
      // A proxy, such as nestjs-cls provides, may throw when it is looked at.
      const instance = types.isProxy(wrapper.instance) ? undefined : (wrapper.instance as object | null | undefined);
      const singleton = isSingleton ? (instance ?? undefined) : undefined;
      const made = instance?.constructor ?? (wrapper.inject ? undefined : wrapper.metatype);
      // A provider that a test has overridden is still the handler that its token declares.
      for (const type of new Set<unknown>([token, made])) {
        if (typeof type === 'function' && type !== Object && !found.has(type as Class))
          found.set(type as Class, { type: type as Class, supply, singleton });
      }
    }
    return [...found.values()];
  }

  /** As `all`, with each provider once: under the class that it was made from, which inherits its token's methods. */
  distinct(): Provider[] {
    return [...new Map(this.all().map((provider) => [provider.supply, provider])).values()];
  }

  /** The provider under this token, if there is one. */
  find<T>(token: unknown): Supplier<T> | undefined {
    if (!this.suppliers.has(token)) {
      for (const each of this.wrappers()) if (each.token === token) this.suppliers.set(token, each.supply);
    }
    return this.suppliers.get(token) as Supplier<T> | undefined;
  }

  /** The provider of this class or, where no module lists it, one instance with its dependencies injected. */
  findOrCreate<T extends object>(type: Class<T>): Supplier<T> {
    let created: T | Promise<T> | undefined;
    const create = async () => {
      try {
        const parameters = (Reflect.getMetadata('design:paramtypes', type) ?? []) as unknown[];
        return (created = await (this.moduleThatSees(parameters) ?? this.moduleRef).create(type as Type<T>));
      } catch (error) {
        created = undefined;
        throw new QueuetyError(
          `${type.name} could not be created. List it in a module's providers. ${errorLine(error)}`,
          { cause: error },
        );
      }
    };
    return this.find<T>(type) ?? (() => (created ??= create()));
  }

  /** Sets the `@Inject()` properties of a job instance. A promise only if one of them is scoped. */
  inject<T extends object>(instance: T, properties: readonly InjectedProperty[], job: JobContext): T | Promise<T> {
    let scoped: Promise<unknown>[] | undefined;
    for (const { key, token, optional } of properties) {
      const actual = (token as { forwardRef?: () => unknown } | undefined)?.forwardRef?.() ?? token;
      const supply = this.find(actual);
      if (!supply && optional) continue;
      if (!supply)
        throw new QueuetyError(
          `${instance.constructor.name}.${String(key)} cannot be injected: no module of this app provides it.`,
        );
      const value = supply(job);
      const set = (resolved: unknown) => ((instance as Record<string | symbol, unknown>)[key] = resolved);
      if (value instanceof Promise) (scoped ??= []).push(value.then(set));
      else set(value);
    }
    return scoped ? Promise.all(scoped).then(() => instance) : instance;
  }

  private *wrappers() {
    for (const module of this.modules.values()) {
      for (const [token, wrapper] of module.providers) {
        // A scoped provider's `instance` is a placeholder, and a transient one reports as static.
        const isSingleton = wrapper.isDependencyTreeStatic() && !wrapper.isTransient;
        const supply: Supplier<object> = isSingleton
          ? () => wrapper.instance as object
          : (job) =>
              module
                .getProviderByKey<ModuleRef>(ModuleRef)
                .instance.resolve(token as Type<object>, this.contextOf(job), { strict: true });
        yield { token, wrapper, supply, isSingleton };
      }
    }
  }

  private moduleThatSees(tokens: readonly unknown[]): ModuleRef | undefined {
    const modules = [...this.modules.values()].filter((module) =>
      tokens.some((token) => token !== ModuleRef && module.providers.has(token as Type)),
    );
    return modules.find((module) => !module.isGlobal)?.getProviderByKey<ModuleRef>(ModuleRef).instance;
  }

  private contextOf(job: JobContext): ContextId {
    let contextId = this.contexts.get(job);
    if (!contextId) {
      this.contexts.set(job, (contextId = ContextIdFactory.create()));
      this.moduleRef.registerRequestByContextId(job, contextId);
    }
    return contextId;
  }
}
