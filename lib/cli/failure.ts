import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { printable, recordError } from '../job/error-record.js';

export const Exit = { Failed: 1, Usage: 2, NoSuchJob: 3, Refused: 4 } as const;

/** A failure whose message is ready for the terminal. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = Exit.Failed,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function usageError(message: string): CommandError {
  return new CommandError(message, Exit.Usage);
}

export function noSuchJob(id: number): CommandError {
  return new CommandError(`Job ${id} does not exist. It may have been deleted or pruned.`, Exit.NoSuchJob);
}

/** Says what was being done when `cause` was thrown, unless that has been said already. */
export function failedTo(action: string, cause: unknown): CommandError {
  if (cause instanceof CommandError) return cause;
  return new CommandError(`Cannot ${action}: ${recordError(cause).message}`, Exit.Failed, { cause });
}

/** Hides the password of any URL in the text. It goes up to the last `@`, since a mistyped password may hold one. */
export function hidePasswords(text: string): string {
  return text.replace(/(:\/\/[^\s:/]*:).*@/g, '$1***@').replace(/([?&]\w*password\d?=)[^\s&]*/gi, '$1***');
}

/** Prints one line, and gives the exit code. */
export function reportFailure(error: unknown, { verbose }: { verbose: boolean }): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0;
    // With no command at all, the help has been printed instead.
    if (error.code !== 'commander.help') printLine(error.message.replace(/^error: /, ''));
    return Exit.Usage;
  }
  printLine(recordError(error).message || inspect(error));
  if (verbose) {
    const { stack } = recordError((error instanceof CommandError && error.cause) || error);
    for (const line of stack?.split('\n') ?? []) console.error(printable(hidePasswords(line)));
  }
  return error instanceof CommandError ? error.exitCode : Exit.Failed;
}

function printLine(message: string): void {
  const lines = message.split('\n').map((line) => line.trim());
  console.error(`queuety: ${printable(hidePasswords(lines.filter(Boolean).join(' ')))}`);
}
