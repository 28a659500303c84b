import Database from 'better-sqlite3';
import { better, defineQueue, defineWorker, JobStatus } from 'plainjob';
import { until } from '../support/clock.js';

const logger = { error: console.error, warn: console.warn, info() {}, debug() {} };

export async function open({ url }, { handle, concurrency }) {
  const queue = defineQueue({ connection: better(new Database(url)), logger });
  let committed = 0;

  return {
    dispatch: (payload) => queue.add('bench', payload),
    batch: (payloads) => queue.addMany('bench', payloads),
    start() {
      // A plainjob worker runs one job at a time.
      for (let started = 0; started < concurrency; started++) {
        const options = { queue, logger, onCompleted: () => committed++ };
        void defineWorker('bench', (job) => handle(JSON.parse(job.data)), options).start();
      }
    },
    settle: (jobs) => until(() => committed >= jobs),
    waiting: () => queue.countJobs() - queue.countJobs({ status: JobStatus.Done }),
    completed: () => queue.countJobs({ status: JobStatus.Done }),
  };
}
