import type { Command } from 'commander';
import { parsePositiveDuration } from '../../job/duration.js';
import { orFalse, parseCount, parseNames, type Parser } from '../../job/input.js';
import { parseWorkerOptions } from '../../worker/worker-options.js';
import type { App } from '../app/boot.js';
import { DEFAULT_MODULE, findModuleFile } from '../app/load-module.js';
import { loadBoot } from './define.js';
import { asText, flag } from './flags.js';

export interface WorkerFlags {
  module: string;
  queue?: string[];
  concurrency?: number;
  timeout?: string;
  keepalive?: string;
  lease?: string;
  maxJobs?: number;
  maxMemory?: number;
  verbose?: boolean;
}

const durationOrFalse = asText(orFalse(parsePositiveDuration));
const parseConcurrency: Parser<unknown> = (concurrency) =>
  parseWorkerOptions({ concurrency }, 'the command line').concurrency;

export function addWorkerFlags(command: Command): Command {
  const queues = flag('-q, --queue <names>', 'only these queues, in strict order: a,b empties a first', parseNames);
  const parseQueues = queues.parseArg!<string[]>;
  queues.argParser((text, earlier: string[] = []) => [...earlier, ...parseQueues(text, [])]);
  return command
    .option('-m, --module <path>', "the app's root module, ESM or CommonJS; path#Name picks an export", DEFAULT_MODULE)
    .addOption(queues)
    .addOption(flag('-c, --concurrency <n>', 'handlers running at once in each process', parseConcurrency))
    .addOption(flag('--timeout <duration>', 'for jobs that set none of their own, or false', durationOrFalse))
    .addOption(flag('--keepalive <duration>', 'how often the lease is renewed, or false', durationOrFalse))
    .addOption(flag('--lease <duration>', 'how long a silent worker keeps its jobs', asText(parsePositiveDuration)))
    .addOption(flag('--max-jobs <n>', 'stop after this many attempts', parseCount))
    .addOption(flag('--max-memory <mb>', 'stop on reaching this much resident memory', parseCount));
}

/** Boots the app with the flags in place of its own options. Gives `undefined` if told to stop before it is up. */
export async function startWorkerApp(flags: WorkerFlags, stop: Promise<unknown>): Promise<App | undefined> {
  const { queue: queues, concurrency, timeout, keepalive, lease, maxJobs, maxMemory: maxMemoryMb } = flags;
  const worker = { queues, concurrency, keepalive, lease, maxJobs, maxMemoryMb };
  const file = findModuleFile(flags.module);
  const starting = loadBoot().then(({ startApp }) => startApp(file, { worker, timeout }, flags.verbose));
  // No job is held yet, and the boot may be waiting for a database.
  return Promise.race([starting, stop.then(() => undefined)]);
}
