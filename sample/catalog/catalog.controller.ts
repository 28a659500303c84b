import { BadRequestException, Body, Controller, Param, Post } from '@nestjs/common';
import type { Batch } from 'nestjs-queuety';
import { CatalogService } from './catalog.service.js';

@Controller('catalog')
export class CatalogController {
  constructor(private readonly catalog: CatalogService) {}

  @Post(':tenant/sync')
  sync(@Param('tenant') tenant: string, @Body('skus') skus: unknown): Promise<Batch> {
    if (!/^[\w-]{1,50}$/.test(tenant))
      throw new BadRequestException('tenant must be 1 to 50 letters, digits or dashes');
    if (!Array.isArray(skus) || !skus.every((sku) => typeof sku === 'string'))
      throw new BadRequestException('skus must be a list of strings');
    return this.catalog.sync(tenant, skus);
  }
}
