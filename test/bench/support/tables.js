import { connect, withConnection } from './sql.js';

const TABLE_NAMES = {
  postgres: `SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()`,
  mysql: `SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()`,
};

const TABLE_BYTES = {
  postgres: `SELECT relname AS name, pg_total_relation_size(relid) AS bytes FROM pg_stat_user_tables`,
  mysql: `SELECT table_name AS name, data_length + index_length AS bytes
    FROM information_schema.tables WHERE table_schema = DATABASE()`,
  sqlite: `SELECT tbl_name AS name, sum(pgsize) AS bytes
    FROM dbstat('main', 1) JOIN sqlite_schema USING (name) GROUP BY tbl_name`,
};

/** Brings the planner's statistics up to date. */
export async function analyze(database) {
  if (database.engine === 'redis') return;
  await withConnection(database, async ({ query }) => {
    if (database.engine !== 'mysql') return query('ANALYZE');
    for (const { name } of await query(TABLE_NAMES.mysql)) await query(`ANALYZE TABLE ${name}`);
  });
}

/** Takes statistics now, and keeps the server from refreshing them. */
export async function freezeStatistics(database) {
  const setting = { postgres: 'SET (autovacuum_enabled = false)', mysql: 'STATS_AUTO_RECALC = 0' }[database.engine];
  if (setting) {
    await withConnection(database, async ({ query }) => {
      for (const { name } of await query(TABLE_NAMES[database.engine])) await query(`ALTER TABLE ${name} ${setting}`);
    });
  }
  await analyze(database);
}

/** Opens a snapshot, as a long report or a backup would, and gives the function that ends it. */
export async function holdSnapshot(database) {
  const { query, close } = await connect(database);
  if (database.engine === 'mysql') await query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
  await query(database.engine === 'postgres' ? 'BEGIN ISOLATION LEVEL REPEATABLE READ' : 'BEGIN');
  await query('SELECT 1 FROM queuety_jobs LIMIT 1');
  return close;
}

/** Each table's size in bytes, indexes included. InnoDB gives an estimate. */
export async function tableBytes(database) {
  const rows = await withConnection(database, ({ query }) => query(TABLE_BYTES[database.engine]));
  return Object.fromEntries(rows.map(({ name, bytes }) => [name, Number(bytes)]));
}
