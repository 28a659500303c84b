import type * as NodeModule from 'node:module';
import type { MessagePort } from 'node:worker_threads';
import type { DirectStatement } from '../store/database.js';

/** What the thread is told about one worker. Times are on the main thread's `performance.now()` clock. */
export interface WatchOrder {
  /** `null` where the lease is not to be renewed. */
  renewal: DirectStatement | null;
  /** One value: when the main thread's last successful renewal was sent. */
  renewedAt: Float64Array;
  deadlines: Float64Array;
  /** How old the last renewal may get before the thread sends one. */
  patienceMs: number;
  leaseMs: number;
  /** Load the driver now, and not with the first renewal. */
  isEager: boolean;
  /** If set, a process that is still blocked this long after a deadline is killed, for its supervisor to replace. */
  killAfterMs: number | null;
}

export interface WatchMessage {
  id: number;
  /** `null` ends the watch. */
  order: WatchOrder | null;
}

export interface ThreadData {
  /** Added to `process.hrtime()` in milliseconds, gives the main thread's clock. */
  clockOffsetMs: number;
  /** Files from which the app's database driver may be found. */
  resolveFrom: string[];
}

/**
 * The watchdog thread's whole program. It is started from its own source text, so that it survives bundling, and so it
 * must use nothing from outside itself. It opens a connection only when the main thread has missed its renewals.
 */
export function watchdogThread(load: (name: string) => unknown): void {
  const { parentPort, workerData } = load('node:worker_threads') as { parentPort: MessagePort; workerData: ThreadData };
  const { createRequire } = load('node:module') as typeof NodeModule;
  const { clockOffsetMs, resolveFrom } = workerData;
  const timers = new Map<number, NodeJS.Timeout>();
  const clock = () => Number(process.hrtime.bigint()) / 1e6 + clockOffsetMs;

  interface Client {
    on(event: 'error', listener: () => void): void;
    connect(): Promise<void>;
    query(text: string): Promise<unknown>;
    end(): Promise<void>;
    exec(text: string): void;
    close(): void;
  }

  function loadDriver<Driver>(name: string): Driver {
    for (const file of resolveFrom) {
      try {
        return createRequire(file)(name) as Driver;
      } catch (error) {
        if ((error as { code?: string }).code !== 'MODULE_NOT_FOUND') throw error;
      }
    }
    throw new Error(`Cannot find '${name}'. In a bundled app, keep it external and installed.`);
  }

  async function send({ driver, connection, text }: DirectStatement, timeoutMs: number): Promise<void> {
    if (driver === 'better-sqlite3') {
      const Sqlite = loadDriver<new (path: unknown, options: object) => Client>(driver);
      const file = new Sqlite(connection.path, {
        fileMustExist: true,
        timeout: timeoutMs,
        nativeBinding: connection.nativeBinding,
      });
      try {
        return file.exec(text);
      } finally {
        file.close();
      }
    }
    const client =
      driver === 'pg'
        ? new (loadDriver<{ Client: new (config: object) => Client }>(driver).Client)({
            ...connection,
            connectionTimeoutMillis: timeoutMs,
          })
        : await loadDriver<{ createConnection(config: object): Promise<Client> }>('mysql2/promise').createConnection({
            ...connection,
            connectTimeout: timeoutMs,
          });
    client.on('error', () => undefined);
    try {
      if (driver === 'pg') await client.connect();
      await Promise.race([
        client.query(text),
        new Promise((_, reject) => setTimeout(reject, timeoutMs, new Error('The renewal got no answer.'))),
      ]);
    } finally {
      client.end().catch(() => undefined);
    }
  }

  function watch({ renewal, renewedAt, deadlines, patienceMs, leaseMs, killAfterMs }: WatchOrder): NodeJS.Timeout {
    let [ownRenewalAt, isSending, hasReported] = [0, false, false];
    return setInterval(
      () => {
        const now = clock();
        // A main thread that runs moves a deadline as soon as it passes, so one that stands in the past means blocked.
        const overdueMs = now - deadlines.reduce((first, at) => Math.min(first, at), Infinity);
        if (killAfterMs !== null && overdueMs > killAfterMs) process.kill(process.pid, 'SIGKILL');
        if (!renewal || isSending || overdueMs > 0 || now - Math.max(renewedAt[0]!, ownRenewalAt) < patienceMs) return;
        isSending = true;
        send(renewal, Math.ceil(Math.max(leaseMs / 4, 1_000)))
          .then(
            () => ([ownRenewalAt, hasReported] = [now, false]),
            (error: Error) => {
              if (!hasReported) parentPort.postMessage(String(error.message || error));
              hasReported = true;
            },
          )
          .finally(() => (isSending = false));
      },
      Math.min(leaseMs / 20, 500),
    );
  }

  parentPort.on('message', ({ id, order }: WatchMessage) => {
    clearInterval(timers.get(id));
    if (order) timers.set(id, watch(order));
    else timers.delete(id);
    try {
      if (order?.isEager && order.renewal) loadDriver(order.renewal.driver);
    } catch {
      // The first renewal that is needed reports it.
    }
  });
}
