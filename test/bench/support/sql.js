const DRIVERS = {
  async postgres(url) {
    const { Client } = await import('pg');
    const client = new Client(url);
    await client.connect();
    return { query: async (sql) => (await client.query(sql)).rows, close: () => client.end() };
  },
  async mysql(url) {
    const { createConnection } = await import('mysql2/promise');
    const connection = await createConnection(url);
    return { query: async (sql) => (await connection.query(sql))[0], close: () => connection.end() };
  },
  async sqlite(path) {
    const { default: Database } = await import('better-sqlite3');
    const database = new Database(path);
    const query = async (sql) => {
      const statement = database.prepare(sql);
      return statement.reader ? statement.all() : statement.run();
    };
    return { query, close: () => database.close() };
  },
};

/** A connection of the benchmark's own, outside the system being measured. */
export function connect({ engine, url }) {
  return DRIVERS[engine](url);
}

export async function withConnection(database, use) {
  const connection = await connect(database);
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}
