import type { DataSource, DataSourceOptions } from 'typeorm';
import { cloneableFields } from '../cloneable-fields.js';
import type { Loan } from '../connection-pool.js';
import type { Database, DirectStatement, Failure } from '../database.js';
import { keyOf } from '../lanes.js';
import { execute, type Result } from '../operation.js';
import { IDLE_TRANSACTION_SECONDS, ServerDatabase } from '../server-database.js';
import { type Sql, sql } from '../sql.js';
import type { PgClient, PgPool } from './pg.js';
import { PostgresListener } from './postgres-listener.js';
import { PostgresDialect } from './postgres.dialect.js';

// Sent with each statement or transaction, and never kept in the session, so PgBouncer's transaction mode works.
// The queue's tables change size faster than their statistics, so every plan is held to the indexes.
const SETTINGS = [
  'SET TRANSACTION ISOLATION LEVEL READ COMMITTED',
  'SET LOCAL enable_seqscan = off',
  'SET LOCAL enable_bitmapscan = off',
  'SET LOCAL jit = off',
].join('; ');

const BEGIN = `BEGIN; ${SETTINGS}; SET LOCAL lock_timeout = 250; SET LOCAL idle_in_transaction_session_timeout = '${IDLE_TRANSACTION_SECONDS}s'`;

/** int8, int2, int4 and numeric. The app's own type parsers must not change what we read. */
const NUMBER_TYPES = new Set([20, 21, 23, 1700]);
const asText = (text: string) => text;
const types = { getTypeParser: (oid: number) => (NUMBER_TYPES.has(oid) ? Number : asText) };

const FAILURES: Record<string, Failure> = {
  '40001': 'conflict',
  '40P01': 'conflict',
  '55P03': 'blocked',
  '42P01': 'missing',
};
/** Connection errors, an idle transaction ended, a read-only server after a failover, too many connections, shutdown. */
const UNREACHABLE = /^(08|25P03|25006|53300|57P)/;
const CONNECTION_FIELDS = [
  'host',
  'port',
  'user',
  'password',
  'database',
  'ssl',
  'sslnegotiation',
  'options',
  'application_name',
];

const ignore = () => undefined;

/** With no listener, an error between two statements would end the process. The next statement reports it. */
function guard(client: PgClient): void {
  if (!client.listeners('error').includes(ignore)) client.on('error', ignore);
}

export class PostgresDatabase extends ServerDatabase<PgClient> implements Database {
  readonly dialect: PostgresDialect;
  protected readonly ownBracket = { begin: BEGIN, commit: 'COMMIT', rollback: 'ROLLBACK' };
  protected readonly nestedBracket = null;
  private readonly channel: string;
  private listener?: PostgresListener;

  constructor(dataSource: DataSource, prefix: string) {
    super(dataSource);
    // A new connection of the app's can fail before a `job.commit()` that asked for it has had a turn to listen.
    const pool = poolOf(dataSource);
    if (!pool.listeners('connect').includes(guard)) pool.on('connect', guard);
    this.dialect = new PostgresDialect({ prefix, schema: dataSource.driver.schema ?? undefined });
    this.channel = `queuety_${keyOf(this.dialect.tables.jobs.text)}`;
  }

  get isListening(): boolean {
    return this.listener?.isListening ?? false;
  }

  async notify(message: string): Promise<void> {
    await this.run(() => execute(sql`SELECT pg_notify(${this.channel}, ${message})`), {
      purpose: 'write',
      deadlineMs: 2_000,
    });
  }

  listen(hear: (message: string | null) => void): () => void {
    const listener = (this.listener = new PostgresListener(() => this.pool('worker').acquire(), this.channel, hear));
    return () => listener.stop();
  }

  async directStatement(statement: Sql): Promise<DirectStatement | null> {
    if (!this.canConnectDirectly()) return null;
    const loan = await this.pool('worker').acquire();
    loan.release();
    const parameters = loan.connection.connectionParameters;
    const connection = cloneableFields(parameters, CONNECTION_FIELDS);
    // A thread cannot call the app's password function, so it gets a fresh token each time that this is asked for.
    const { password } = poolOf(this.dataSource).options;
    if (typeof password === 'function') connection.password = await (password as (of: object) => unknown)(parameters);
    return { driver: 'pg', connection, text: statement.text };
  }

  protected idleLimit(seconds: number): { set: Sql } {
    return { set: sql`SET LOCAL idle_in_transaction_session_timeout = ${seconds * 1000}` };
  }

  protected poolOptions(size: number): DataSourceOptions {
    const options = this.dataSource.options;
    const given = (options.extra ?? {}) as { verify?: (client: PgClient, done: () => void) => void };
    // The one hook that is in place before `initialize()` opens the pool's first connections.
    const verify = (client: PgClient, done: () => void) => {
      guard(client);
      if (given.verify) given.verify(client, done);
      else done();
    };
    const extra = { connectionTimeoutMillis: 30_000, ...given, verify, max: size, min: 0 };
    // TypeORM turns to pg-native wherever it is installed, and its clients have no socket to close at a deadline.
    return {
      ...options,
      installExtensions: false,
      logNotifications: false,
      nativeDriver: false,
      extra,
    } as DataSourceOptions;
  }

  protected async lend(pool: DataSource): Promise<Loan<PgClient>> {
    const client = await poolOf(pool).connect();
    const socket = client.connection.stream;
    const destroy = () => {
      client.release(true);
      socket.destroy();
    };
    return { connection: client, socket, release: () => client.release(), destroy };
  }

  protected async send(
    client: PgClient,
    statement: Sql,
    { own, open, begin }: { own: boolean; open: boolean; begin?: string },
  ): Promise<Result> {
    let text = statement.render((_, index) => `$${index + 1}::text`);
    // Only a statement with no parameters can share its round trip with others.
    if (statement.strings.length === 0 && (begin || (own && !open))) text = `${begin ?? SETTINGS}; ${text}`;
    else if (begin) await client.query(begin);
    const results = await client.query({ text, values: statement.strings, types });
    const { rows, rowCount } = Array.isArray(results) ? results.at(-1)! : results;
    return { rows, affected: rowCount ?? 0, insertId: 0 };
  }

  protected classifyDriverError({ code, message }: Error & { code?: unknown }): Failure {
    // The driver's own errors about a connection carry no code.
    if (typeof code !== 'string') return /connect|not queryable|timeout/i.test(message) ? 'unreachable' : 'refused';
    return FAILURES[code] ?? (UNREACHABLE.test(code) || code === 'ECONNRESET' ? 'unreachable' : 'refused');
  }

  protected override distrustConnections(): void {
    super.distrustConnections();
    this.listener?.reconnect();
  }
}

function poolOf(dataSource: DataSource): PgPool {
  return (dataSource.driver as unknown as { master: PgPool }).master;
}
