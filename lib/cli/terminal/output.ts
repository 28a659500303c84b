import { types } from 'node:util';
import { printable } from '../../job/error-record.js';

const write = process.stdout.write.bind(process.stdout);

// A reader such as `head` may close the pipe once it has enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  console.error(`queuety: Cannot write the output: ${error.message}`);
  process.exit(1);
});

/** What a command found or did: `data` for `--json`, and `text` for people. */
export interface Report {
  data: unknown;
  text(): string;
}

/** Sends whatever the app prints to stderr, so that stdout holds the report alone. */
export function reserveStdout(): void {
  process.stdout.write = ((...args: Parameters<typeof write>) => process.stderr.write(...args)) as typeof write;
}

/** Every line is escaped on the way out. In JSON, the escapes read back as the same characters. */
export function print(report: Report, { json }: { json?: boolean }): void {
  const text = json ? JSON.stringify(report.data, toJsonValue, 2) : report.text();
  write(`${text.split('\n').map(printable).join('\n')}\n`);
}

/** Writes to a pipe are asynchronous, and `process.exit()` would cut them short. */
export async function flushOutput(): Promise<void> {
  await new Promise((resolve) => write('', resolve));
  await new Promise((resolve) => process.stderr.write('', resolve));
}

/** For what a payload can hold and JSON cannot. */
function toJsonValue(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  return types.isMap(value) || types.isSet(value) ? [...value] : (value ?? null);
}
