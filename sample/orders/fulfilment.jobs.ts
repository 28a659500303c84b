import { Inject } from '@nestjs/common';
import { Dispatchable, type JobContext, QueuetyJob, QueuetyService } from 'nestjs-queuety';
import { SendEmailHandler } from '../mail/send-email.handler.js';
import { Order } from './order.entity.js';

@QueuetyJob('pack_order')
export class PackOrderJob extends Dispatchable {
  constructor(readonly orderId: number) {
    super();
  }

  async handle(job: JobContext): Promise<void> {
    await job.commit(async (manager) => {
      await manager.update(Order, this.orderId, { status: 'packed' });
    });
  }
}

@QueuetyJob('ship_order')
export class ShipOrderJob extends Dispatchable {
  @Inject() private readonly queuety!: QueuetyService;

  constructor(readonly orderId: number) {
    super();
  }

  /** The new status, the e-mail job and this job's completion are one transaction, so they happen exactly once. */
  async handle(job: JobContext): Promise<void> {
    await job.commit(async (manager) => {
      const order = await manager.findOneByOrFail(Order, { id: this.orderId });
      await manager.update(Order, order.id, { status: 'shipped' });
      await this.queuety.dispatch(SendEmailHandler, { to: order.email, subject: `Order ${order.id} is on its way` });
    });
  }
}
