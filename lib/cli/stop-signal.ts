import { constants } from 'node:os';
import { deferred } from '../job/waiting.js';

/** One Ctrl-C arrives twice under npm and npx: from the terminal, and passed on by them. */
const ECHO_MS = 1_000;

/** The exit code that a shell gives a process which the signal ended. */
export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Resolves at the first SIGTERM or SIGINT. A later one ends the process at once, after `beforeExit`. */
export function stopSignal(beforeExit?: () => void): Promise<NodeJS.Signals> {
  const first = deferred<NodeJS.Signals>();
  let firstAt: number | undefined;
  const onSignal = (signal: NodeJS.Signals) => {
    first.resolve(signal);
    if (performance.now() - (firstAt ??= performance.now()) < ECHO_MS) return;
    beforeExit?.();
    process.exit(exitCodeOf(signal));
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  return first.promise;
}
