import { Injectable } from '@nestjs/common';
import { Priority, QueuetyService } from 'nestjs-queuety';
import { DataSource } from 'typeorm';
import { SendEmailHandler } from '../mail/send-email.handler.js';
import { PackOrderJob, ShipOrderJob } from './fulfilment.jobs.js';
import { Order } from './order.entity.js';

@Injectable()
export class OrdersService {
  constructor(
    private readonly dataSource: DataSource,
    private readonly queuety: QueuetyService,
  ) {}

  /** The order and its jobs are stored together, or not at all. */
  place(email: string, express: boolean): Promise<Order> {
    return this.dataSource.transaction(async (manager) => {
      const order = await manager.save(manager.create(Order, { email, express }));
      await this.queuety
        .dispatch(SendEmailHandler, { to: email, subject: `We have your order ${order.id}` })
        .withPriority(express ? Priority.High : Priority.Low)
        .using(manager);
      await this.queuety
        .chain([new PackOrderJob(order.id), new ShipOrderJob(order.id)])
        .onQueue('warehouse')
        .using(manager);
      return order;
    });
  }

  find(id: number): Promise<Order | null> {
    return this.dataSource.manager.findOneBy(Order, { id });
  }
}
