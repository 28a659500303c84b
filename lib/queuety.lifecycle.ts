import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { isFake } from './handlers/ambient.js';
import { RUNTIME, type Runtime, SERVICE } from './runtime.js';

/**
 * Starts the worker after every other module and stops it before any. `QueuetyModule` cannot: Nest initialises global
 * modules first and destroys them last, when the handlers' own dependencies are gone.
 */
@Module({})
export class QueuetyLifecycleModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(RUNTIME) private readonly runtime: Runtime,
    @Inject(SERVICE) private readonly service: object,
    modules: ModulesContainer,
  ) {
    // Nest orders hooks by each module's distance from the root, which is 1. No public API sets it, so tests guard this.
    for (const module of modules.values()) if (module.metatype === QueuetyLifecycleModule) module.distance = -1;
  }

  async onApplicationBootstrap(): Promise<void> {
    if (isFake(this.service)) return;
    const { registry, settings, worker } = this.runtime;
    await registry.configure();
    if (settings.startsWorker) await worker.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.runtime.worker.close();
  }
}
