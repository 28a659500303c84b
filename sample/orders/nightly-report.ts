import { Injectable } from '@nestjs/common';
import { QueuetySchedule, QueuetyService } from 'nestjs-queuety';
import { DataSource, Not } from 'typeorm';
import { SendEmailHandler } from '../mail/send-email.handler.js';
import { Order } from './order.entity.js';

@Injectable()
export class NightlyReport {
  constructor(
    private readonly dataSource: DataSource,
    private readonly queuety: QueuetyService,
  ) {}

  /** Runs once a night, however many workers there are. */
  @QueuetySchedule({ name: 'nightly_report', cron: '0 3 * * *', timezone: 'Europe/Stockholm' })
  async send(): Promise<void> {
    const open = await this.dataSource.manager.countBy(Order, { status: Not('shipped') });
    await this.queuety.dispatch(SendEmailHandler, {
      to: 'owner@shop.example',
      subject: `Orders still to ship: ${open}`,
    });
  }
}
