import { EntitySchema } from 'typeorm';
import { boot } from './app.js';
import { createTables } from './database.js';

/** Boots an app that also has an entity of its own, `Order`. `orders()` gives the names that are stored. */
export async function bootWithOrders({ typeorm = {}, tables = undefined, ...rest } = {}) {
  tables ??= await createTables();
  const Order = new EntitySchema({
    name: 'Order',
    tableName: `${tables.tablePrefix}orders`,
    columns: { id: { type: Number, primary: true, generated: true }, name: { type: String } },
  });
  const booted = await boot({ ...rest, tables, typeorm: { entities: [Order], synchronize: true, ...typeorm } });
  const orders = async () =>
    (await booted.dataSource.manager.find(Order, { order: { id: 'ASC' } })).map((order) => order.name);
  return { ...booted, orders };
}

/** Opens a transaction that the test ends. */
export async function begin(dataSource, isolation = undefined) {
  const runner = dataSource.createQueryRunner();
  await runner.startTransaction(isolation);
  return {
    manager: runner.manager,
    commit: () => runner.commitTransaction().finally(() => runner.release()),
    rollback: () => runner.rollbackTransaction().finally(() => runner.release()),
  };
}
