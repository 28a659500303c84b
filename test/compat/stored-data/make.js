// Writes dumps/v<schema version>.<engine>.sql: npm run fixtures -- [postgres URL] [mariadb URL]
// Run it for each new version of the schema. Once a version is released, its dumps must never change.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { MIGRATIONS } from '../../../dist/modules/store/migrations/migrate.js';
import { createDatabase } from '../../package/support/databases.js';
import { dump } from './dump.js';
import { whilePopulated } from './populate.js';

const [postgres = 'postgres://postgres@127.0.0.1/postgres', mariadb = 'mariadb://root@127.0.0.1/test'] =
  process.argv.slice(2);
const ENGINES = {
  sqlite: { name: 'sqlite' },
  postgres: { name: 'postgres', url: postgres },
  mysql: { name: 'mariadb', url: mariadb },
};
const DAY_MS = 86_400_000;

/** Moves the times within a day of now to a fixed day, so that leases have lapsed whatever the reader's clock says. */
function backdate(sql, now) {
  const shift = now - Date.UTC(2020, 0, 1);
  return sql.replace(/\b\d{13}\b/g, (time) => (Math.abs(time - now) < DAY_MS ? time - shift : time));
}

for (const [engine, server] of Object.entries(ENGINES)) {
  let drop;
  const { url, options } = await createDatabase({ after: (cleanUp) => (drop = cleanUp) }, server);
  try {
    const sql = await whilePopulated(options, () => dump[engine](new URL(url)));
    const file = new URL(`dumps/v${MIGRATIONS.length}.${engine}.sql`, import.meta.url);
    writeFileSync(file, backdate(sql, Date.now()).replace(new RegExp(`(host\\W+)${hostname()}`), '$1worker'));
    console.log(`Wrote ${file.pathname}`);
  } finally {
    await drop?.();
  }
}
