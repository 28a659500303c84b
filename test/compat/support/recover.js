// Prints how many lost jobs it recovered: node recover.js <JSON of { typeorm, tablePrefix }>
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule, QueuetyService } from '../../../dist/esm/index.js';

const { typeorm, tablePrefix } = JSON.parse(process.argv[2]);

class RecoverModule {}
Module({ imports: [TypeOrmModule.forRoot(typeorm), QueuetyModule.forRoot({ tablePrefix, worker: false })] })(
  RecoverModule,
);

const app = await NestFactory.createApplicationContext(RecoverModule, { logger: ['error'] });
process.stdout.write(String(await app.get(QueuetyService).recover()));
await app.close();
