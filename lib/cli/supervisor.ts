import { type ChildProcess, fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { showDuration } from '../job/duration.js';
import { deferred } from '../job/waiting.js';
import { CommandError, Exit } from './failure.js';
import { stopSignal } from './stop-signal.js';

const SUPERVISED = 'QUEUETY_SUPERVISED';
const READY = 'queuety:ready';
const RESTART_MS = { first: 100, max: 10_000 };
/** A child that lasted this long did not crash for the reason that the one before it did. */
const STEADY_MS = 30_000;

/** A child's side of the arrangement. */
export interface SupervisorLink {
  ready(): void;
  /** Resolves when the supervisor wants this process to drain, or has died. */
  dismissed: Promise<void>;
}

/** `undefined` in a process that no supervisor started. */
export function linkToSupervisor(): SupervisorLink | undefined {
  if (!process.env[SUPERVISED] || !process.send) return undefined;
  // A process that a job starts is not the supervisor's child.
  delete process.env[SUPERVISED];
  return {
    ready: () => void process.send?.(READY, () => undefined),
    dismissed: new Promise((resolve) => (process.connected ? process.once('disconnect', resolve) : resolve())),
  };
}

interface Ending {
  pid?: number;
  code: number | null;
  /** For the log. */
  how: string;
  wasReady: boolean;
}

/** Keeps a number of copies of this command running, until it is told to stop. */
export class Supervisor {
  private readonly children = new Set<ChildProcess>();
  private readonly stopping = new AbortController();
  private readonly booted = deferred();
  private hasBooted = false;
  private exitCode = 0;

  /** Gives the exit code. */
  async run(count: number): Promise<number> {
    void stopSignal(() => this.children.forEach((child) => child.kill('SIGKILL'))).then(() => this.stop());
    // One child boots alone, so that a broken app is reported once and a `synchronize` does not race with itself.
    const places = [this.keepFilled()];
    await Promise.race([this.booted.promise, places[0]]);
    while (this.hasBooted && places.length < count) places.push(this.keepFilled());
    await Promise.all(places);
    return this.exitCode;
  }

  /** Closing the channel, unlike a signal, works on Windows and cannot be taken for a second Ctrl-C. */
  private stop(): void {
    this.stopping.abort();
    for (const child of this.children) if (child.connected) child.disconnect();
  }

  private async keepFilled(): Promise<void> {
    const { signal } = this.stopping;
    for (let crashes = 0; !signal.aborted;) {
      const startedAt = performance.now();
      const { pid, code, how, wasReady } = await this.runChild();
      if (signal.aborted) {
        if (code === 0 || !wasReady) return;
        console.error(`queuety: Worker process ${pid} ${how} before it had drained.`);
        this.exitCode = Exit.Failed;
        return;
      }
      if (!this.hasBooted) {
        if (!code) throw new CommandError(`The first worker process ${how} before it was ready.`);
        // It has printed why.
        this.exitCode = code;
        return;
      }
      if (code === 0 && wasReady) {
        crashes = 0;
        continue;
      }
      if (performance.now() - startedAt > STEADY_MS) crashes = 0;
      const waitMs = Math.min(RESTART_MS.first * 2 ** crashes++, RESTART_MS.max);
      console.error(`queuety: Worker process ${pid} ${how}. Another starts in ${showDuration(waitMs)}.`);
      await sleep(waitMs, undefined, { signal }).catch(() => undefined);
    }
  }

  private runChild(): Promise<Ending> {
    const child = fork(process.argv[1]!, process.argv.slice(2), { env: { ...process.env, [SUPERVISED]: '1' } });
    this.children.add(child);
    let wasReady = false;
    child.on('message', (message) => {
      if (message !== READY) return;
      wasReady = this.hasBooted = true;
      this.booted.resolve();
    });
    return new Promise((resolve) => {
      const end = (code: number | null, how: string) => {
        this.children.delete(child);
        resolve({ pid: child.pid, code, how, wasReady });
      };
      child.on('exit', (code, signal) => end(code, signal ? `was killed by ${signal}` : `exited with code ${code}`));
      child.on('error', (error) => child.pid ?? end(null, `could not be started (${error.message})`));
    });
  }
}
