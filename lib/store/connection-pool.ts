import type { Socket } from 'node:net';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { settlesWithin } from '../job/waiting.js';
import { withDeadline } from './deadline.js';

/** A driver's own connection, on loan from its pool. */
export interface Loan<Connection> {
  connection: Connection;
  socket: Socket;
  release(): void;
  destroy(): void;
}

const CLOSE_WAIT_MS = 1_000;
const NO_CREDENTIALS = Object.fromEntries(
  ['url', 'host', 'port', 'socketPath', 'username', 'password', 'database'].map((key) => [key, undefined]),
);

/** A few connections apart from the app's pool, opened on first use by a data source with the app's options. */
export class ConnectionPool<Connection> {
  private opening?: Promise<DataSource>;
  private readonly sockets = new Set<Socket>();
  private readonly distrusted = new WeakSet<Socket>();

  constructor(
    private readonly options: DataSourceOptions,
    private readonly lend: (dataSource: DataSource) => Promise<Loan<Connection>>,
  ) {}

  acquire(deadlineMs?: number): Promise<Loan<Connection>> {
    const lending = this.nextTrusted();
    if (deadlineMs === undefined) return lending;
    return withDeadline(lending, deadlineMs, () => void lending.then((late) => late.release()).catch(() => undefined));
  }

  private async nextTrusted(): Promise<Loan<Connection>> {
    const dataSource = await (this.opening ??= this.open());
    for (;;) {
      const loan = await this.lend(dataSource);
      const { socket } = loan;
      if (this.distrusted.has(socket)) {
        loan.destroy();
        continue;
      }
      if (!this.sockets.has(socket)) this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
      return loan;
    }
  }

  /** When one connection has gone silent the others probably have too, and each would cost a deadline to find out. */
  distrustAll(): void {
    for (const socket of this.sockets) this.distrusted.add(socket);
  }

  async close(): Promise<void> {
    if (!this.opening) return;
    await settlesWithin(
      this.opening.then((dataSource) => dataSource.destroy()),
      CLOSE_WAIT_MS,
    );
    for (const socket of this.sockets) socket.destroy();
  }

  private async open(): Promise<DataSource> {
    const { replication, ...options } = this.options as { type: string; replication?: { master: object } };
    const bare = {
      entities: [],
      subscribers: [],
      migrations: [],
      synchronize: false,
      dropSchema: false,
      migrationsRun: false,
    };
    const quiet = { cache: undefined, logging: false, logger: undefined, poolErrorHandler: () => undefined };
    try {
      return await new DataSource({
        ...options,
        // Beside `replication`, TypeORM ignores these.
        ...(replication && { ...NO_CREDENTIALS, ...replication.master }),
        ...bare,
        ...quiet,
      } as DataSourceOptions).initialize();
    } catch (error) {
      this.opening = undefined;
      throw error;
    }
  }
}
