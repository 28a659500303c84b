import { createPool } from 'mysql2/promise';
import { range } from '../support/jobs.js';

/** The queue that an app would write for itself: one insert, and one `SKIP LOCKED` transaction, for each job. */
export async function open({ url }, { handle, concurrency, callers }) {
  const pool = createPool({ uri: url, connectionLimit: callers ?? concurrency });
  await pool.query('CREATE TABLE jobs (id BIGINT AUTO_INCREMENT PRIMARY KEY, payload TEXT NOT NULL)');
  let loops;

  return {
    dispatch: (payload) => pool.execute('INSERT INTO jobs (payload) VALUES (?)', [JSON.stringify(payload)]),
    batch: (payloads) =>
      pool.query('INSERT INTO jobs (payload) VALUES ?', [payloads.map((payload) => [JSON.stringify(payload)])]),
    start() {
      loops = range(0, concurrency).map(() => workUntilEmpty(pool, handle));
    },
    settle: () => Promise.all(loops),
    waiting: async () => (await pool.query('SELECT count(*) AS count FROM jobs'))[0][0].count,
  };
}

async function workUntilEmpty(pool, handle) {
  const connection = await pool.getConnection();
  await connection.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
  for (;;) {
    await connection.beginTransaction();
    const [[job]] = await connection.execute('SELECT id, payload FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED');
    if (job) {
      await handle(JSON.parse(job.payload));
      await connection.execute('DELETE FROM jobs WHERE id = ?', [job.id]);
    }
    await connection.commit();
    if (!job) return connection.release();
  }
}
