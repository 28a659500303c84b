import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { errorLine, printable } from '../job/error-record.js';
import type { DirectStatement } from '../store/database.js';
import { type ThreadData, watchdogThread, type WatchMessage, type WatchOrder } from './watchdog-thread.js';
import type { WorkerSettings } from './worker-options.js';
import { logger } from './worker-parts.js';

/** A lease shorter than this leaves no time to start the thread and load the driver only when they are needed. */
const SHORT_LEASE_MS = 10_000;

/** One worker's arrangement with the watchdog. */
export interface Watch {
  /** Call before a claim. The thread is not started until there may be a job to protect. */
  begin(): void;
  renewWith(renewal: DirectStatement | null): void;
  renewed(sentAt: number): void;
  end(): void;
}

/** A thread that renews leases while the event loop is blocked, unless a job is past its timeout. One serves an app. */
export class Watchdog {
  /** Set where a supervisor would replace this process. */
  killsWhenStuck = false;
  private thread?: Worker;
  private nextId = 0;

  /** `inOutage` keeps the thread's own failures out of the log while the database is known to be down. */
  watch(settings: WorkerSettings, deadlines: Float64Array, inOutage: () => boolean): Watch {
    const { leaseMs, beatMs, abortGraceMs } = settings;
    const id = this.nextId++;
    const order: WatchOrder = {
      renewal: null,
      renewedAt: new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT)),
      deadlines,
      patienceMs: Math.max(1.2 * beatMs, leaseMs / 3),
      leaseMs,
      isEager: leaseMs < SHORT_LEASE_MS,
      killAfterMs: this.killsWhenStuck ? Math.max(abortGraceMs, 1_000) : null,
    };
    const report = (message: string) =>
      inOutage() || logger.warn(`The watchdog could not renew the lease: ${printable(message)}`);
    let isActive = false;
    const send = () => this.start().postMessage({ id, order: isActive ? order : null } satisfies WatchMessage);
    const watch: Watch = {
      begin: () => {
        if (isActive || (!order.renewal && !this.killsWhenStuck)) return;
        isActive = true;
        this.start().on('message', report);
        send();
      },
      renewWith: (renewal) => {
        order.renewal = renewal;
        if (isActive) send();
        else if (leaseMs < SHORT_LEASE_MS) watch.begin();
      },
      renewed: (sentAt) => (order.renewedAt[0] = sentAt),
      end: () => {
        if (!isActive) return;
        isActive = false;
        this.start().off('message', report);
        send();
      },
    };
    return watch;
  }

  async close(): Promise<void> {
    await this.thread?.terminate();
    this.thread = undefined;
  }

  private start(): Worker {
    if (this.thread) return this.thread;
    const workerData: ThreadData = {
      clockOffsetMs: performance.now() - Number(process.hrtime.bigint()) / 1e6,
      resolveFrom: [...entryFile(), join(process.cwd(), 'index.js')],
    };
    const source = `const ${namingHelper()} = (value) => value; (${watchdogThread.toString()})(require);`;
    const thread = new Worker(source, { eval: true, workerData, execArgv: [], name: 'queuety watchdog' });
    thread.on('error', (error) =>
      logger.error(
        `The watchdog has stopped, so a job that blocks the event loop may lose its lease. ${errorLine(error)}`,
      ),
    );
    // Keeps the thread from holding the process open once it has a listener for its messages.
    thread.on('message', () => undefined).unref();
    return (this.thread = thread);
  }
}

/** esbuild's keepNames wraps inner functions in a helper from outside, which minifying renames. */
function namingHelper(): string {
  const probe = () => {
    const inner = () => 0;
    return inner;
  };
  return /([\w$]+)\(\(\) ?=>/.exec(probe.toString())?.[1] ?? '__name';
}

function entryFile(): string[] {
  try {
    return [realpathSync(process.argv[1]!)];
  } catch {
    // There is no script, as under `node -e`.
    return [];
  }
}
