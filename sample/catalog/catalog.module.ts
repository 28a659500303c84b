import { Module } from '@nestjs/common';
import { CatalogSynced } from './catalog-synced.callback.js';
import { CatalogController } from './catalog.controller.js';
import { CatalogService } from './catalog.service.js';
import { SyncProductHandler } from './sync-product.handler.js';

@Module({
  controllers: [CatalogController],
  providers: [CatalogService, SyncProductHandler, CatalogSynced],
})
export class CatalogModule {}
