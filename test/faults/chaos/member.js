import { setTimeout as sleep } from 'node:timers/promises';
import { AppProcess } from '../support/app-process.js';

const MAIN = new URL('./member-main.js', import.meta.url);
const BOOT_WAIT_MS = 120_000;

/** The place of one worker or producer, which a new process takes when the last has been ended. */
export class Member {
  /** The current process. */
  process;
  #generation = 0;
  #isDisbanded = false;
  #ending;

  /** `proxy` is the member's own way to a server. */
  constructor(name, setup, { journal, proxy }) {
    Object.assign(this, { name, setup, journal, proxy });
  }

  /** Tries again, as a supervisor would, while the database is away. */
  async boot() {
    for (const end = Date.now() + BOOT_WAIT_MS; !this.#isDisbanded; await sleep(250)) {
      const setup = {
        ...this.setup,
        name: `${this.name}.${++this.#generation}`,
        url: this.proxy?.url ?? this.setup.url,
      };
      const child = (this.process = new AppProcess(MAIN, setup, this.journal));
      try {
        await child.call('boot');
        child.exited.then((exit) => this.#ending === child || this.journal.record('died', { by: child.name, ...exit }));
        return;
      } catch (error) {
        await child.kill();
        if (Date.now() > end) throw error;
      }
    }
  }

  /** Resolves once the process has gone. */
  end(signal) {
    this.#ending = this.process;
    this.process?.signal(signal);
    return this.process?.exited;
  }

  async disband() {
    this.#isDisbanded = true;
    await this.end('SIGKILL');
    this.proxy?.close();
  }
}
