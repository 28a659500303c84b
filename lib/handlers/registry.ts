import { groupBy } from '../job/collections.js';
import { QueuetyError } from '../job/errors.js';
import { parseName, parseObject, refuse, show } from '../job/input.js';
import { callbackHookName } from '../job/job-options.js';
import { declarationOf, jobClasses, parseHandlerName } from './decorators.js';
import type { Class, HandlerFunction } from './handler.js';
import { inlineContext } from './inline-context.js';
import type { Provider, Providers } from './providers.js';
import {
  callbackRegistration,
  failedHookRegistration,
  hasMethod,
  jobClassRegistration,
  providerRegistration,
  provides,
  type Registration,
} from './registration.js';
import { SETTING_PARSERS } from './settings.js';

/** The handlers, job classes and hooks that this process has, by name. */
export class Registry {
  private readonly byName = new Map<string, Registration>();
  private readonly namesByClass = new Map<Class, string>();
  private callbacks = new Map<string, Provider[]>();
  private isDiscovered = false;
  private jobClassesSeen = 0;
  private configuring: Promise<void> = Promise.resolve();

  /** `onChange` hears of what is added by hand. */
  constructor(
    readonly providers: Providers,
    private readonly onChange: () => void,
  ) {}

  /** Grows whenever a name is added. */
  get size(): number {
    return this.current().size;
  }

  get(name: string): Registration | undefined {
    return this.current().get(name);
  }

  /** Those that a worker can run: a handler's `config()` must have been read first. */
  names(): string[] {
    return [...this.current().values()].filter((registration) => registration.isConfigured).map(({ name }) => name);
  }

  /** The stored name for a name, or for a handler or job class. */
  nameOf(target: unknown, label = 'The handler'): string {
    return nameOf(this.namesByClass.get(target as Class) ?? target, label);
  }

  register(name: unknown, handler: unknown, config: unknown): void {
    const stored = parseHandlerName(name, 'The name given to register()');
    const settings = {
      ...declarationOf(handler)?.settings,
      ...parseObject(config, SETTING_PARSERS, `the config of '${stored}'`),
    };
    if (typeof handler !== 'function') refuse(`The handler of '${stored}'`, 'a class or a function', handler);
    const type = handler as Class;
    this.current();
    if (hasMethod(type, 'handle') || /^class\b/.test(String(handler))) {
      this.add(providerRegistration(stored, { type, supply: this.providers.findOrCreate(type) }, settings));
      if (!declarationOf(type)) this.namesByClass.set(type, stored);
    } else {
      const target = { handle: handler as HandlerFunction };
      this.add({
        name: stored,
        label: 'a function given to register()',
        settings,
        isConfigured: true,
        hasFailedHook: false,
        bind: () => target,
      });
    }
    this.onChange();
  }

  /** Reads each `config()` that has not been read. Call it once the services that those use have initialised. */
  configure(): Promise<void> {
    const configureAll = async () => {
      for (const registration of this.current().values()) if (!registration.isConfigured) await configure(registration);
    };
    return (this.configuring = this.configuring.then(configureAll, configureAll));
  }

  /** The hook that runs a chain's or batch's callback class. */
  callbackName(type: unknown, label: string): string {
    if (typeof type !== 'function') return refuse(label, 'a provider class', type);
    this.current();
    const sameName = this.callbacks.get(type.name) ?? [];
    if (!sameName.some((provider) => provider.type === type)) {
      throw new QueuetyError(
        `${label} (${type.name}) is not a provider with a handle() method. List it in a module's providers.`,
      );
    }
    if (sameName.length > 1)
      throw new QueuetyError(
        `${label} is stored by its class name, but ${sameName.length} providers are named ${type.name}. Rename one.`,
      );
    return callbackHookName(type.name);
  }

  private current(): Map<string, Registration> {
    if (!this.isDiscovered) this.discover();
    if (this.jobClassesSeen !== jobClasses.size) {
      const added = [...jobClasses].slice(this.jobClassesSeen);
      this.jobClassesSeen = jobClasses.size;
      for (const [name, type] of added) this.add(jobClassRegistration(name, type, this.providers));
    }
    return this.byName;
  }

  private discover(): void {
    this.isDiscovered = true;
    const providers = this.providers.all();
    for (const provider of providers) {
      const declaration = declarationOf(provider.type);
      if (!declaration || declaration.isJobClass) continue;
      this.add(providerRegistration(declaration.name, provider, declaration.settings));
    }
    const candidates = providers.filter((provider) => provides(provider, 'handle') && !declarationOf(provider.type));
    this.callbacks = groupBy(candidates, ({ type }) => type.name);
    for (const [provider, other] of this.callbacks.values()) if (!other) this.add(callbackRegistration(provider!));
  }

  private add(registration: Registration): void {
    const { name, label } = registration;
    const other = this.byName.get(name);
    if (other)
      throw new QueuetyError(
        `Two handlers (${other.label} and ${label}) are both named ${show(name)}. Give one another name.`,
      );
    this.byName.set(name, registration);
    if (registration.hasFailedHook) this.add(failedHookRegistration(registration));
  }
}

/** As `Registry.nameOf`, for classes that are decorated. */
export function nameOf(target: unknown, label = 'The handler'): string {
  if (typeof target !== 'function') return parseName(target, label);
  const declaration = declarationOf(target);
  if (declaration) return declaration.name;
  throw new QueuetyError(
    `${target.name || 'The class'} is not decorated. Add @QueuetyJob() to a job class, or @QueuetyHandler('name') to a handler.`,
  );
}

async function configure(registration: Registration): Promise<void> {
  const target = await registration.bind(inlineContext(registration.name), {});
  const config = parseObject(
    await Promise.resolve(target.config?.()),
    SETTING_PARSERS,
    `the config() of ${registration.label}`,
  );
  registration.settings = { ...registration.settings, ...config };
  registration.isConfigured = true;
}
