import { setTimeout as sleep } from 'node:timers/promises';
import { type Handler, type JobContext, QueuetyHandler } from 'nestjs-queuety';

export interface SyncProduct {
  tenant: string;
  sku: string;
}

const marketplaceAccount = ({ tenant }: SyncProduct) => `marketplace:${tenant}`;

/** The marketplace allows each tenant 2 calls at once and 5 a second. A tenant that has to wait holds up no other. */
@QueuetyHandler('sync_product', {
  queue: 'catalog',
  concurrencyGroup: marketplaceAccount,
  concurrencyLimit: 2,
  rateLimitKey: marketplaceAccount,
  rateLimit: [5, '1s'],
})
export class SyncProductHandler implements Handler<SyncProduct> {
  async handle({ tenant, sku }: SyncProduct, job: JobContext): Promise<{ listing: string }> {
    // Stands in for the call to the marketplace.
    await sleep(50, undefined, { signal: job.signal });
    return { listing: `${tenant}/${sku}` };
  }
}
