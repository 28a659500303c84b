import { type DynamicModule, Module } from '@nestjs/common';
import { createController } from './dashboard.controller.js';
import { type QueuetyDashboardOptions, toDashboardSettings } from './dashboard.options.js';

/** A web page for watching and operating the queue, on Express or Fastify. The app must import `QueuetyModule` too. */
@Module({})
export class QueuetyDashboardModule {
  /** Mounts the dashboard behind `guards`. Without a guard, it throws. */
  static forRoot(options: QueuetyDashboardOptions): DynamicModule {
    const settings = toDashboardSettings(options);
    return { module: QueuetyDashboardModule, imports: settings.imports, controllers: [createController(settings)] };
  }
}
