import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import type { DataSource, DataSourceOptions, QueryRunner } from 'typeorm';
import { QueuetyError } from '../../job/errors.js';
import { cloneableFields } from '../cloneable-fields.js';
import type { Loan } from '../connection-pool.js';
import type { Database, DirectStatement, Failure } from '../database.js';
import { execute, type Operation, type Result, type Statement } from '../operation.js';
import { IDLE_TRANSACTION_SECONDS, type SendState, ServerDatabase } from '../server-database.js';
import { type Sql, sql } from '../sql.js';
import { literal } from './literal.js';
import { MysqlDialect } from './mysql.dialect.js';

// The parts of the `mysql2` package that are used here. The package is the app's.
type Reply = unknown[] | { affectedRows: number; insertId: number | string };
interface MysqlConnection extends EventEmitter {
  stream: Socket;
  config: { charsetNumber: number };
  query(options: object, callback: (error: Error | null, reply: Reply) => void): void;
  release(): void;
  destroy(): void;
}
interface MysqlPool {
  getConnection(callback: (error: Error | null, connection: MysqlConnection) => void): void;
}
interface Field {
  type: string;
  string(encoding?: string): string | null;
}

// MariaDB turns a long IN list into a join, which may scan and lock the whole table.
const SESSION = `SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET SESSION autocommit = 1, innodb_lock_wait_timeout = 1 /*M! , in_predicate_conversion_threshold = 0 */`;
/** No server's limit is below this in practice, so it is only looked up for longer statements. */
const SMALL_PACKET_BYTES = 500_000;

/** Our own connections read the same way whatever the app has configured. */
const OWN_CONFIG = {
  charset: 'utf8mb4',
  multipleStatements: true,
  supportBigNumbers: false,
  bigNumberStrings: false,
  decimalNumbers: true,
  typeCast: true,
  rowsAsArray: false,
  nestTables: false,
  namedPlaceholders: false,
  queryFormat: undefined,
  flags: [],
  trace: false,
  waitForConnections: true,
  queueLimit: 0,
};

/** And this is how to read that way on one of the app's. */
const BORROWED_CONFIG = {
  rowsAsArray: false,
  nestTables: false,
  namedPlaceholders: false,
  typeCast(field: Field) {
    const text = field.string('utf8');
    return text !== null && /LONG$|DECIMAL|TINY$|SHORT/.test(field.type) ? Number(text) : text;
  },
};

const FAILURES: Record<number, Failure> = {
  1213: 'conflict', // deadlock
  1020: 'conflict', // changed since it was read
  1205: 'blocked', // lock wait timeout
  1146: 'missing',
  1040: 'unreachable', // too many connections
  1203: 'unreachable', // too many of the user's
  1226: 'unreachable', // the user's resource limit
  1047: 'unreachable', // a cluster node that is not ready
  1053: 'unreachable', // shutting down
  1290: 'unreachable', // read-only after a failover
  1792: 'unreachable',
  1836: 'unreachable',
  1927: 'unreachable', // killed
  4031: 'unreachable', // closed for being idle
};
const CONNECTION_FIELDS = [
  'host',
  'port',
  'socketPath',
  'user',
  'password',
  'database',
  'ssl',
  'insecureAuth',
  'password2',
  'password3',
  'passwordSha1',
  'localAddress',
  'allowPublicKeyRetrieval',
  'serverPublicKey',
  'enableCleartextPlugin',
];

function query(connection: MysqlConnection, options: object): Promise<Reply> {
  return new Promise((resolve, reject) =>
    connection.query(options, (error, reply) => (error ? reject(error) : resolve(reply))),
  );
}

/** By the number of the connection's collation. */
function isUtf8mb4(collation: number): boolean {
  return collation === 45 || collation === 46 || (collation >= 224 && collation <= 247) || collation >= 255;
}

/** On a connection with a narrower character set, what is read would come back with question marks in it. */
function* readingUtf8mb4<T>(operation: Operation<T>): Operation<T> {
  yield* execute(sql`SET @queuety_charset = @@character_set_results, character_set_results = utf8mb4`);
  try {
    return yield* operation;
  } finally {
    yield* execute(sql`SET character_set_results = @queuety_charset`);
  }
}

export class MysqlDatabase extends ServerDatabase<MysqlConnection> implements Database {
  readonly dialect: MysqlDialect;
  readonly isListening = false;
  protected readonly ownBracket = {
    begin: `SET wait_timeout = ${IDLE_TRANSACTION_SECONDS}; BEGIN`,
    commit: 'COMMIT; SET wait_timeout = DEFAULT',
    rollback: 'ROLLBACK; SET wait_timeout = DEFAULT',
  };
  protected readonly nestedBracket = {
    begin: 'SAVEPOINT queuety',
    commit: 'RELEASE SAVEPOINT queuety',
    rollback: 'ROLLBACK TO SAVEPOINT queuety',
  };
  private readonly prepared = new WeakSet<MysqlConnection>();
  private maxPacketBytes?: number;

  constructor(dataSource: DataSource, prefix: string) {
    super(dataSource);
    const { version = '', database } = dataSource.driver;
    const [major = 0, minor = 0, patch = 0] = version.split('.').map((part) => parseInt(part));
    // TypeORM gives the bare number, and MariaDB's has been 10 or more since long before MySQL's was 8.
    if (major < 8 || (major === 8 && minor === 0 && patch < 13) || (major === 10 && minor < 6)) {
      throw new QueuetyError(
        `Queuety needs MySQL 8.0.13 or MariaDB 10.6, for SKIP LOCKED and computed defaults, but the server is ${version}. Upgrade it.`,
      );
    }
    this.dialect = new MysqlDialect({ prefix, schema: database ?? undefined });
  }

  override async join<T>(runner: QueryRunner, operation: () => Operation<T>): Promise<T> {
    const { config } = (await runner.connect()) as MysqlConnection;
    return super.join(runner, isUtf8mb4(config.charsetNumber) ? operation : () => readingUtf8mb4(operation()));
  }

  async directStatement(statement: Sql): Promise<DirectStatement | null> {
    if (!this.canConnectDirectly()) return null;
    const loan = await this.pool('worker').acquire();
    loan.release();
    return {
      driver: 'mysql2',
      connection: cloneableFields(loan.connection.config, CONNECTION_FIELDS),
      text: statement.text,
    };
  }

  protected idleLimit(seconds: number): { set: Sql; undo: Sql } {
    return {
      set: sql`SET @queuety_wait = @@wait_timeout, wait_timeout = ${seconds}`,
      undo: sql`SET wait_timeout = @queuety_wait`,
    };
  }

  protected poolOptions(size: number): DataSourceOptions {
    const options = this.dataSource.options;
    const extra: Record<string, unknown> = {
      ...(options.extra as object),
      ...OWN_CONFIG,
      connectionLimit: size,
      maxIdle: size,
    };
    // It would undo our session's settings.
    delete extra.resetOnRelease;
    return { ...options, extra };
  }

  protected async lend(dataSource: DataSource): Promise<Loan<MysqlConnection>> {
    const { pool } = dataSource.driver as unknown as { pool: MysqlPool };
    const connection = await new Promise<MysqlConnection>((resolve, reject) =>
      pool.getConnection((error, lent) => (error ? reject(error) : resolve(lent))),
    );
    const socket = connection.stream;
    const destroy = () => {
      connection.destroy();
      socket.destroy();
    };
    return { connection, socket, release: () => connection.release(), destroy };
  }

  protected async send(
    connection: MysqlConnection,
    { sql, followedBy }: Statement,
    { own, begin }: SendState,
  ): Promise<Result> {
    if (own && !this.prepared.has(connection)) await this.prepare(connection);
    const text = sql.render(literal);
    if (text.length > SMALL_PACKET_BYTES && this.maxPacketBytes === undefined) {
      const [limit] = (await query(connection, {
        sql: 'SELECT @@max_allowed_packet AS bytes',
        ...BORROWED_CONFIG,
      })) as [{ bytes: number }];
      this.maxPacketBytes = limit.bytes;
    }
    // The server would answer by closing the connection, which looks like an outage.
    if (text.length + 1024 > (this.maxPacketBytes ?? Infinity)) {
      throw new QueuetyError(
        `A statement of ${text.length} bytes exceeds the server's max_allowed_packet (${this.maxPacketBytes}). Raise it to twice maxPayloadBytes or more.`,
      );
    }
    const texts = [begin, text, followedBy?.text].filter((each) => each !== undefined);
    let replies: Reply[] = [];
    if (!own) for (const each of texts) replies.push(await query(connection, { sql: each, ...BORROWED_CONFIG }));
    else if (texts.length === 1) replies = [await query(connection, { sql: text })];
    else replies = (await query(connection, { sql: texts.join('; ') })) as Reply[];
    const [last, reply] = [replies.at(-1)!, replies.at(followedBy ? -2 : -1)!];
    const rows = Array.isArray(last) ? last : [];
    return Array.isArray(reply)
      ? { rows, affected: 0, insertId: 0 }
      : { rows, affected: reply.affectedRows, insertId: Number(reply.insertId) };
  }

  protected classifyDriverError(error: Error & { errno?: unknown; fatal?: boolean }): Failure {
    return FAILURES[error.errno as number] ?? (error.fatal ? 'unreachable' : 'refused');
  }

  private async prepare(connection: MysqlConnection): Promise<void> {
    // With no listener, an error between two statements could end the process. The next statement reports it.
    connection.on('error', () => undefined);
    await query(connection, { sql: SESSION });
    this.prepared.add(connection);
  }
}
