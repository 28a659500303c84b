import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** Emits a job's id when the test lets its handler go on. */
export const releases = new EventEmitter();

const released = (job, options) => once(releases, String(job.id), options);
const never = () => new Promise(() => undefined);
const crash = () => process.kill(process.pid, 'SIGKILL');

function block(millis) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, millis);
}

function failed(error, payload, job, { journal }) {
  journal.record('failed', { id: job.id, error: error.name });
}

/** The handlers that the tests' workers have. Most give the name of the process that ran them. */
export const handlers = {
  quick: { handle: (payload, job, { journal }) => journal.author },

  /** Ignores its signal. */
  wait: { handle: ({ ms }, job, { journal }) => sleep(ms, journal.author) },

  /** Blocks the event loop on its first attempt, as a spin would, without taking a processor from the other tests. */
  block: { handle: ({ ms }, job) => block(job.attempt === 1 ? ms : 0) },

  hang: { handle: never },

  /** Runs until it is released or its signal fires. */
  obey: {
    handle: (payload, job, { journal }) => released(job, { signal: job.signal }).then(() => journal.author),
    failed,
  },

  /** Runs until it is released, whatever its signal does, and then returns, throws or commits as it was told. */
  hold: {
    async handle(payload, job, { journal }) {
      const [ending] = await released(job);
      if (ending === 'throw') throw new Error('Told to throw');
      if (ending === 'commit') await job.commit((manager) => manager.insert('Note', { text: journal.author }));
      return journal.author;
    },
    failed,
  },

  /** Waits inside `commit`, after its write. */
  hold_in_commit: {
    handle: (payload, job, { journal }) =>
      job.commit(async (manager) => {
        await manager.insert('Note', { text: journal.author });
        journal.record('written', { id: job.id });
        await released(job);
        return journal.author;
      }),
  },

  commit: {
    handle: (payload, job) => job.commit(async (manager) => void (await manager.insert('Note', { text: `${job.id}` }))),
  },

  hold_connection: {
    handle: ({ ms }, job, { dataSource }) => dataSource.transaction(() => sleep(ms)),
  },

  save_and_dispatch: {
    async handle(payload, job, { dataSource, queuety }) {
      await released(job);
      await dataSource.getRepository('Note').save({ text: 'saved' });
      return queuety.dispatch('quick');
    },
  },

  snooze: {
    handle({ times }, job, { journal }) {
      if (journal.read('start', { id: job.id }).length <= times) job.snooze('100ms');
    },
  },

  crash: { handle: crash, failed },

  crash_in_failed: {
    handle() {
      throw new RangeError('Always fails');
    },
    failed(error, payload, job, tools) {
      failed(error, payload, job, tools);
      if (tools.journal.read('failed', { id: job.id }).length === 1) crash();
    },
  },

  keep_alive_hangs: {
    handle: (payload, job) => released(job, { signal: job.signal }),
    keepAlive(jobs, signal, { journal }) {
      journal.record('keepAlive', { handler: jobs[0].handler });
      signal.addEventListener('abort', () => journal.record('keepAliveAborted'));
      return never();
    },
  },

  keep_alive_throws: {
    handle: (payload, job) => released(job, { signal: job.signal }),
    keepAlive(jobs, signal, { journal }) {
      journal.record('keepAlive', { handler: jobs[0].handler });
      throw new Error('The other lease is gone');
    },
  },
};
