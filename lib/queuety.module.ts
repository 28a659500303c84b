import {
  ConfigurableModuleBuilder,
  type ConfigurableModuleAsyncOptions,
  type DynamicModule,
  Global,
  Inject,
  Module,
  type OnApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { ModuleRef, ModulesContainer } from '@nestjs/core';
import { ambient, isFake } from './handlers/ambient.js';
import { QueuetyLifecycleModule } from './queuety.lifecycle.js';
import { type QueuetyOptions, toModuleSettings } from './queuety.options.js';
import { QueuetyService } from './queuety.service.js';
import { RUNTIME, Runtime, SERVICE } from './runtime.js';
import { QueuetyWorker } from './worker/queuety.worker.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = new ConfigurableModuleBuilder<QueuetyOptions>({
  moduleName: 'Queuety',
})
  .setClassMethodName('forRoot')
  .setFactoryMethodName('createQueuetyOptions')
  .build();

/** The options of `QueuetyModule.forRootAsync()`. A `useClass` or `useExisting` provider has `createQueuetyOptions()`. */
export type QueuetyAsyncOptions = ConfigurableModuleAsyncOptions<QueuetyOptions, 'createQueuetyOptions'>;

/** Background jobs in the app's own TypeORM database. Import it once, with `forRoot()` or `forRootAsync()`; it is global. */
@Global()
@Module({
  imports: [QueuetyLifecycleModule],
  providers: [
    {
      provide: RUNTIME,
      useFactory: (options: unknown, moduleRef: ModuleRef, modules: ModulesContainer) =>
        new Runtime(toModuleSettings(options), moduleRef, modules),
      inject: [{ token: MODULE_OPTIONS_TOKEN, optional: true }, ModuleRef, ModulesContainer],
    },
    QueuetyService,
    { provide: SERVICE, useExisting: QueuetyService },
    { provide: QueuetyWorker, useFactory: (runtime: Runtime) => runtime.worker, inject: [RUNTIME] },
  ],
  exports: [QueuetyService, QueuetyWorker, RUNTIME, SERVICE],
})
export class QueuetyModule extends ConfigurableModuleClass implements OnModuleInit, OnApplicationShutdown {
  /** @internal */
  constructor(
    @Inject(RUNTIME) private readonly runtime: Runtime,
    @Inject(QueuetyService) private readonly service: QueuetyService,
  ) {
    super();
  }

  /** Every option has a default, so `forRoot()` alone is enough. */
  static override forRoot(options: QueuetyOptions = {}): DynamicModule {
    return super.forRoot(options);
  }

  /** Takes the options from a factory, a class or an existing provider. */
  static override forRootAsync(options: QueuetyAsyncOptions): DynamicModule {
    return super.forRootAsync(options);
  }

  async onModuleInit(): Promise<void> {
    if (isFake(this.service)) return;
    await this.runtime.open();
    ambient.apps.add(this.service);
    ambient.fake = undefined;
  }

  async onApplicationShutdown(): Promise<void> {
    ambient.apps.delete(this.service);
    await this.runtime.close();
  }
}
