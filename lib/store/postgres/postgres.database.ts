import type { DataSource, DataSourceOptions } from 'typeorm';
import { cloneableFields } from '../cloneable-fields.js';
import type { Loan } from '../connection-pool.js';
import type { Database, DirectStatement, Failure, Notify } from '../database.js';
import { keyOf } from '../lanes.js';
import type { Operation, Result, Statement } from '../operation.js';
import { type SendState, ServerDatabase } from '../server-database.js';
import { type Sql, sql } from '../sql.js';
import type { PgClient, PgPool } from './pg.js';
import { PostgresListener } from './postgres-listener.js';
import { BEGIN, NOTIFY_WAIT_MS, PostgresSender } from './postgres-sender.js';
import { PostgresDialect } from './postgres.dialect.js';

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
  private readonly sender: PostgresSender;
  private listener?: PostgresListener;

  constructor(dataSource: DataSource, prefix: string) {
    super(dataSource);
    // A new connection of the app's can fail before a `job.commit()` that asked for it has had a turn to listen.
    const pool = poolOf(dataSource);
    if (!pool.listeners('connect').includes(guard)) pool.on('connect', guard);
    this.dialect = new PostgresDialect({ prefix, schema: dataSource.driver.schema ?? undefined });
    this.channel = `queuety_${keyOf(this.dialect.tables.jobs.text)}`;
    this.sender = new PostgresSender(this.channel);
  }

  get isListening(): boolean {
    return this.listener?.isListening ?? false;
  }

  readonly notify: Notify = (message) => {
    const statement = this.sender.notification(message);
    const operation = function* (): Operation {
      yield statement;
    };
    return this.run(operation, { purpose: 'write', deadlineMs: NOTIFY_WAIT_MS });
  };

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
    // With `pipeline`, a notification is sent without waiting for the reply to the statement before it.
    const extra = { connectionTimeoutMillis: 30_000, pipeline: true, ...given, verify, max: size, min: 0 };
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

  protected send(client: PgClient, statement: Statement, state: SendState): Promise<Result> {
    return this.sender.send(client, statement, state);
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
