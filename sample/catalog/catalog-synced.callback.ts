import { Injectable } from '@nestjs/common';
import { type Batch, type BatchCallback, QueuetyService } from 'nestjs-queuety';
import { SendEmailHandler } from '../mail/send-email.handler.js';

@Injectable()
export class CatalogSynced implements BatchCallback<{ tenant: string }> {
  constructor(private readonly queuety: QueuetyService) {}

  async handle(batch: Batch, { tenant }: { tenant: string }): Promise<void> {
    await this.queuety.dispatch(SendEmailHandler, {
      to: 'owner@shop.example',
      subject: `Synced ${batch.completed} of ${batch.total} products for ${tenant}`,
    });
  }
}
