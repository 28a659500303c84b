import { Injectable } from '@nestjs/common';
import { type Batch, QueuetyService } from 'nestjs-queuety';
import { CatalogSynced } from './catalog-synced.callback.js';
import { SyncProductHandler } from './sync-product.handler.js';

@Injectable()
export class CatalogService {
  constructor(private readonly queuety: QueuetyService) {}

  /** One job for each product, and a callback when the last has ended. */
  sync(tenant: string, skus: string[]): Promise<Batch> {
    return this.queuety
      .createBatch(skus.map((sku) => ({ handler: SyncProductHandler, payload: { tenant, sku } })))
      .name(`Sync ${tenant}`)
      .allowFailures()
      .onFinish(CatalogSynced, { tenant })
      .dispatch();
  }
}
