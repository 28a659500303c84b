// Runs jobs, with no HTTP server: npm run start:worker
import { NestFactory } from '@nestjs/core';
import { QueuetyWorker } from 'nestjs-queuety';
import { AppModule } from './app.module.js';

const app = await NestFactory.createApplicationContext(AppModule);
// On SIGTERM, running jobs get time to finish.
app.enableShutdownHooks();
await app.get(QueuetyWorker).start();
