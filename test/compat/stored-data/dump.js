import { execFileSync } from 'node:child_process';
import Sqlite from 'better-sqlite3';

/** Leaves out comments, and commands that only the tool's own client knows. */
function plainSql(command, args, env) {
  const output = execFileSync(command, args, { encoding: 'utf8', env: { ...process.env, ...env } });
  return output.replace(/^(--|\\|\/\*M!|SET |SELECT pg_catalog\.set_config).*\n/gm, '').replace(/\n+/g, '\n');
}

/** For each engine, the SQL that makes a copy of the database at a URL. */
export const dump = {
  postgres: (url) => plainSql('pg_dump', ['--inserts', '--no-owner', '--no-privileges', url.href]),

  mysql: ({ hostname, port, username, password, pathname }) =>
    plainSql(
      'mariadb-dump',
      [
        '--compact',
        '--set-charset',
        '--single-transaction',
        '-h',
        hostname,
        '-P',
        port || 3306,
        '-u',
        username,
        pathname.slice(1),
      ],
      { MYSQL_PWD: decodeURIComponent(password) },
    ),

  sqlite({ pathname }) {
    const file = new Sqlite(pathname, { readonly: true });
    const texts = (sql) => file.prepare(sql).pluck().all();
    const inserts = (table) => {
      const values = texts(`SELECT 'quote(' || name || ')' FROM pragma_table_info('${table}')`).join(" || ', ' || ");
      return texts(`SELECT 'INSERT INTO ${table} VALUES (' || ${values} || ')' FROM ${table}`);
    };
    const statements = [
      ...texts("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"),
      ...texts("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'").flatMap(inserts),
      'DELETE FROM sqlite_sequence',
      ...inserts('sqlite_sequence'),
    ];
    file.close();
    return statements.map((statement) => `${statement};\n`).join('');
  },
};
