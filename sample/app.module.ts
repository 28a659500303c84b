import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule } from 'nestjs-queuety';
import { QueuetyDashboardModule } from 'nestjs-queuety/dashboard';
import { AdminGuard } from './admin.guard.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { databaseOptions } from './database.js';
import { OrdersModule } from './orders/orders.module.js';

@Module({
  imports: [
    TypeOrmModule.forRootAsync({
      useFactory: () => ({ ...databaseOptions(), autoLoadEntities: true, synchronize: true }),
    }),
    // Each entry point decides whether to work. With plain forRoot(), every process would.
    QueuetyModule.forRoot({ worker: false }),
    QueuetyDashboardModule.forRoot({ path: '/queuety', guards: [AdminGuard] }),
    OrdersModule,
    CatalogModule,
  ],
})
export class AppModule {}
