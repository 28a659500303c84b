import { test } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { QueuetyService } from 'nestjs-queuety';
import { QueuetyFake } from 'nestjs-queuety/testing';
import { SendEmailHandler } from '../mail/send-email.handler.js';
import { CatalogService } from './catalog.service.js';
import { SyncProductHandler } from './sync-product.handler.js';

test('a sync is one batch, with a job for each product', async () => {
  const queuety = new QueuetyFake();
  const module = await Test.createTestingModule({
    providers: [CatalogService, { provide: QueuetyService, useValue: queuety }],
  }).compile();

  await module.get(CatalogService).sync('acme', ['chair', 'table']);

  queuety.assertBatched((batch) => batch.name === 'Sync acme' && batch.jobs.length === 2);
  queuety.assertDispatched(SyncProductHandler, ({ tenant, sku }) => tenant === 'acme' && sku === 'table');
  queuety.assertNotDispatched(SendEmailHandler);
});
