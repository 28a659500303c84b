// Uses the package, and prints what happened as JSON for the test to judge.
import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { QueuetyService } from 'nestjs-queuety';
import { DataSource } from 'typeorm';
import { AppModule } from './app.module.js';
import { BlockJob, ShoutJob } from './jobs.js';

async function runJobs(app: INestApplication) {
  const queuety = app.get(QueuetyService);
  const dataSource = app.get(DataSource);
  const resultOf = async (id: PromiseLike<number>) => queuety.result(await id, { timeout: 60 });
  await dataSource
    .transaction(async (manager) => {
      await queuety.dispatch('greet', { name: 'nobody' }).using(manager);
      throw new RangeError('Roll back');
    })
    .catch((error) => error instanceof RangeError || Promise.reject(error));
  return {
    greeting: await resultOf(
      dataSource.transaction((manager) => queuety.dispatch('greet', { name: 'wörld 🌍' }).unique().using(manager)),
    ),
    shout: await resultOf(ShoutJob.dispatch('you')),
    recoveredWhileBlocked: await resultOf(BlockJob.dispatch()),
    stats: await queuety.stats(),
  };
}

async function visitDashboard(app: INestApplication) {
  const url = `${await app.getUrl()}/queuety/jobs`;
  const page = await fetch(url, { headers: { 'x-role': 'admin' } });
  const html = await page.text();
  return {
    status: page.status,
    listsJobs: html.includes('shout'),
    hasAssets: /<style>[^<]/.test(html) && /<script>[^<]/.test(html),
    strangerStatus: (await fetch(url)).status,
  };
}

async function main() {
  const app = await NestFactory.create(AppModule, new ExpressAdapter(), { logger: ['error'] });
  try {
    await app.init();
    if (process.argv[2] === 'recover') return console.log(await app.get(QueuetyService).recover());
    await app.listen(0, '127.0.0.1');
    console.log(JSON.stringify({ ...(await runJobs(app)), dashboard: await visitDashboard(app) }));
  } finally {
    await app.close();
  }
}

void main();
