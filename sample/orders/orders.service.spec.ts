import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { Test, type TestingModule } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import { QueuetyModule, QueuetyWorker } from 'nestjs-queuety';
import { type Email, Mailer } from '../mail/mailer.js';
import { OrdersModule } from './orders.module.js';
import { OrdersService } from './orders.service.js';

let app: TestingModule;
let sent: Email[];

beforeEach(async () => {
  sent = [];
  app = await Test.createTestingModule({
    imports: [
      TypeOrmModule.forRoot({
        type: 'better-sqlite3',
        database: ':memory:',
        autoLoadEntities: true,
        synchronize: true,
      }),
      QueuetyModule.forRoot({ worker: false }),
      OrdersModule,
    ],
  })
    .overrideProvider(Mailer)
    .useValue({ send: (email: Email) => sent.push(email) })
    .compile();
  await app.init();
});

afterEach(() => app.close());

test('a placed order is confirmed, packed and shipped', async () => {
  const orders = app.get(OrdersService);
  const { id } = await orders.place('buyer@mail.example', false);
  expect(sent).toEqual([]);

  await app.get(QueuetyWorker).flush({ throwOnFailure: true });

  expect(await orders.find(id)).toMatchObject({ status: 'shipped' });
  expect(sent).toEqual([
    { to: 'buyer@mail.example', subject: `We have your order ${id}` },
    { to: 'buyer@mail.example', subject: `Order ${id} is on its way` },
  ]);
});
