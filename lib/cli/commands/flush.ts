import type { Command } from 'commander';
import { failedTo } from '../failure.js';
import { exitCodeOf, stopSignal } from '../stop-signal.js';
import { counted } from '../terminal/format.js';
import { print, reserveStdout } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { defineCommand } from './define.js';
import { addWorkerFlags, startWorkerApp, type WorkerFlags } from './worker-flags.js';

interface FlushFlags extends WorkerFlags {
  ignoreDelays?: boolean;
  throwOnFailure?: boolean;
  json?: boolean;
}

export function addFlushCommand(program: Command): void {
  const command = defineCommand(program, 'flush', {
    summary: 'Run jobs until none is due, then exit',
    details: 'Loads the app as work does. Jobs that are dispatched meanwhile run too.',
    examples: ['', '--queue emails --ignore-delays'],
  });
  addWorkerFlags(command)
    .option('--ignore-delays', 'also run jobs that wait for a delay or a backoff')
    .option('--throw-on-failure', 'exit with 1, once nothing is due, if any attempt failed')
    .option('--json', 'print JSON')
    .action(flush);
}

async function flush(flags: FlushFlags): Promise<void> {
  reserveStdout();
  // A script must not take an interrupted flush for an empty queue.
  const stop = stopSignal().then((signal) => (process.exitCode = exitCodeOf(signal)));
  const app = await startWorkerApp(flags, stop);
  if (!app) return;
  const { worker } = app.runtime;
  void stop.then(() => worker.stop());
  const describe = async () => {
    const { pending } = await app.queuety.stats();
    return `Ran ${counted(worker.state.attempts, 'attempt')}, ${counted(pending, 'job')} pending`;
  };
  const { ignoreDelays, throwOnFailure } = flags;
  try {
    const attempts = await withProgress(describe, () => worker.flush({ ignoreDelays, throwOnFailure })).catch(
      (error: unknown) => Promise.reject(failedTo('run every job', error)),
    );
    print({ data: { attempts }, text: () => `Ran ${counted(attempts, 'attempt')}.` }, flags);
  } finally {
    await app.close();
  }
}
