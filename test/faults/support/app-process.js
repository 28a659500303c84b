import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** A real process that runs a script made with `serve()`, and takes commands from its parent. */
export class AppProcess {
  /** Set once it has ended: `{ code, signal }`. */
  exit;
  #child;
  #calls = new Map();
  #lastCall = 0;

  /** `setup` has the process's `name`, and whatever else its script needs. */
  constructor(script, setup, journal) {
    this.name = setup.name;
    this.#child = fork(fileURLToPath(script), [JSON.stringify({ ...setup, journal: journal.path })], {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.pid = this.#child.pid;
    this.#child.stderr.on('data', (text) => journal.record('stderr', { by: this.name, text: String(text) }));
    this.#child.on('message', ({ id, value, error }) => {
      const { resolve, reject } = this.#calls.get(id);
      this.#calls.delete(id);
      if (error) reject(new Error(`${this.name}: ${error}`));
      else resolve(value);
    });
    this.exited = new Promise((resolve) =>
      this.#child.on('close', (code, signal) => {
        for (const { reject } of this.#calls.values()) reject(new Error(`${this.name} ended (${signal ?? code}).`));
        resolve((this.exit = { code, signal }));
      }),
    );
  }

  call(command, ...args) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastCall;
      this.#calls.set(id, { resolve, reject });
      this.#child.send({ id, command, args }, (error) => error && reject(error));
    });
  }

  signal(name) {
    this.#child.kill(name);
  }

  kill() {
    this.signal('SIGKILL');
    return this.exited;
  }
}

/** The child's side: answers the parent's calls, and does not outlive it. */
export function serve(commands) {
  process.on('disconnect', () => process.exit(1));
  process.on('message', async ({ id, command, args }) => {
    try {
      process.send({ id, value: await commands[command](...args) });
    } catch (error) {
      process.send({ id, error: error.stack });
    }
  });
}
