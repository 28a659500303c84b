import { fork } from 'node:child_process';

/** A fresh process in which functions of `workloads/` can be called. Their modules keep state between calls. */
export class Child {
  #process;
  #ownGroup;
  #calls = new Map();
  #nextId = 0;
  #ended = Promise.withResolvers();

  /** With `ownGroup`, `kill()` also ends the processes that this one has started. */
  constructor({ ownGroup = false } = {}) {
    this.#ownGroup = ownGroup && process.platform !== 'win32';
    this.#process = fork(new URL('./child-main.js', import.meta.url), {
      execArgv: ['--expose-gc'],
      serialization: 'advanced',
      detached: this.#ownGroup,
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.#process.on('message', ({ id, value, error }) => {
      const call = this.#calls.get(id);
      this.#calls.delete(id);
      if (error) call.reject(Object.assign(new Error(error.message), error));
      else call.resolve(value);
    });
    this.#process.on('error', (error) => this.#rejectCalls(error));
    this.#process.on('exit', (code, signal) => {
      this.#rejectCalls(new Error(`The process ended early with ${signal ?? `exit code ${code}`}.`));
      this.#ended.resolve();
    });
  }

  /** `call('drain#drain', context)` calls the export `drain` of `workloads/drain.js`. */
  call(task, ...args) {
    const id = this.#nextId++;
    const call = Promise.withResolvers();
    this.#calls.set(id, call);
    this.#process.send({ id, task, args });
    return call.promise;
  }

  kill() {
    try {
      if (this.#ownGroup) process.kill(-this.#process.pid, 'SIGKILL');
      else this.#process.kill('SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
    return this.#ended.promise;
  }

  #rejectCalls(error) {
    for (const call of this.#calls.values()) call.reject(error);
  }
}

/** Makes one call in a process of its own, so that it leaves neither garbage nor warmed-up code in this one. */
export async function callElsewhere(task, ...args) {
  const child = new Child();
  try {
    return await child.call(task, ...args);
  } finally {
    await child.kill();
  }
}
