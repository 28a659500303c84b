import { type Command, Option } from 'commander';
import { type Parser, parseWhole } from '../../job/input.js';
import { toWorkerSettings } from '../../worker/worker-options.js';
import type { App } from '../app/boot.js';
import { stopSignal } from '../stop-signal.js';
import { linkToSupervisor, Supervisor, type SupervisorLink } from '../supervisor.js';
import { defineCommand } from './define.js';
import { flag } from './flags.js';
import { addWorkerFlags, startWorkerApp, type WorkerFlags } from './worker-flags.js';

interface WorkFlags extends WorkerFlags {
  once?: boolean;
  workers?: number;
}

const parseWorkers: Parser<number> = (value, label) => parseWhole(value, label, [1, 256]);

export function addWorkCommand(program: Command): void {
  const command = defineCommand(program, 'work', {
    summary: 'Run jobs until stopped',
    details:
      "Loads the app with no HTTP server. Flags win over the module's options, and a duration is seconds or text such as 5m. SIGTERM or Ctrl-C lets running jobs finish; a second one exits at once.",
    examples: ['', '--queue critical,default --concurrency 20', '--workers 4 --max-jobs 10000 --max-memory 512'],
  });
  addWorkerFlags(command)
    .addOption(new Option('--once', 'run at most one job, then exit').conflicts('workers'))
    .addOption(flag('-w, --workers <n>', 'keep this many worker processes running', parseWorkers))
    .action(async (flags: WorkFlags) => {
      const supervisor = linkToSupervisor();
      if (flags.workers && !supervisor) process.exitCode = await new Supervisor().run(flags.workers);
      else await work(flags, supervisor);
    });
}

async function work(flags: WorkFlags, supervisor?: SupervisorLink): Promise<void> {
  const stop = Promise.race([stopSignal(), ...(supervisor ? [supervisor.dismissed] : [])]);
  const app = await startWorkerApp(flags, stop);
  if (!app) return;
  const { logger } = await import('../../worker/worker-parts.js');
  const { worker } = app.runtime;
  void stop.then(() => {
    logger.log('Stopping, once the running jobs have ended.');
    return worker.stop();
  });
  try {
    if (flags.once) return logger.log((await worker.runOnce()) ? 'Ran one job.' : 'No job was due.');
    worker.watchdog.killsWhenStuck = supervisor !== undefined;
    await worker.start();
    logger.log(describe(app));
    supervisor?.ready();
    await worker.stopped();
  } finally {
    await app.close();
  }
}

function describe({ runtime }: App): string {
  const { queues, concurrency } = toWorkerSettings(runtime.settings.worker);
  return `Working on ${queues?.join(', ') ?? 'every queue'}, ${concurrency} at a time.`;
}
