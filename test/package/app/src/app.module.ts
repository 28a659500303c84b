import { type CanActivate, type ExecutionContext, Injectable, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule } from 'nestjs-queuety';
import { QueuetyDashboardModule } from 'nestjs-queuety/dashboard';
import { Greeter, GreetHandler, LEASE_SECONDS } from './jobs.js';

@Injectable()
class AdminGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    return context.switchToHttp().getRequest<{ headers: Record<string, string> }>().headers['x-role'] === 'admin';
  }
}

@Module({
  imports: [
    TypeOrmModule.forRoot({ ...JSON.parse(process.env.DATABASE!), retryAttempts: 0 }),
    QueuetyModule.forRoot({
      worker: process.argv[2] === 'recover' ? false : { lease: LEASE_SECONDS },
      prometheus: !!process.env.PROMETHEUS,
    }),
    QueuetyDashboardModule.forRoot({ path: '/queuety', guards: [AdminGuard] }),
  ],
  providers: [Greeter, GreetHandler],
})
export class AppModule {}
