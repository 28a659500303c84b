import { text as readText } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { PendingJob } from '../../dispatch/pending-job.js';
import { parseDelay, parsePositiveDuration } from '../../job/duration.js';
import { orFalse, parseCount, parseId, parseName, type Parser, refuse } from '../../job/input.js';
import { parsePriority, type Priority } from '../../job/priority.js';
import type { App } from '../app/boot.js';
import { usageError } from '../failure.js';
import { type CommonFlags, defineTableCommand, withTables } from './define.js';
import { asText, flag, parsed, queueFlag } from './flags.js';

interface DispatchFlags extends CommonFlags {
  payload?: string;
  queue?: string;
  priority?: Priority;
  delay?: string | Date;
  maxAttempts?: number;
  timeout?: string;
  after?: number[];
  unique?: boolean;
}

const parseWhen: Parser<string | Date> = (value, label) => {
  const text = value as string;
  if (!/^\d{4}-\d\d-/.test(text)) return asText(parseDelay)(text, label);
  const date = new Date(text);
  return Number.isNaN(date.getTime()) ? refuse(label, 'a duration or a time such as 2030-01-31T09:00Z', text) : date;
};

const parseIds: Parser<number[]> = (value, label) =>
  (value as string).split(',').map((id) => parseId(id, `Each id of ${label}`));

export function addDispatchCommand(program: Command): void {
  defineTableCommand(program, 'dispatch', {
    summary: 'Store a new job',
    details: "The worker that has the handler fills in the handler's own settings.",
    examples: [
      `send_email --payload '{"to":"a@example.com"}'`,
      'import_products --payload - --queue imports --delay 10m < products.json',
    ],
  })
    .argument('<handler>', "the handler's name", parsed(parseName, 'The handler'))
    .option('-p, --payload <json>', 'the payload, or - to read it from stdin')
    .addOption(queueFlag("the queue (default: the handler's)"))
    .addOption(flag('--priority <level>', 'low, normal, high or urgent', parsePriority))
    .addOption(flag('--delay <when>', 'a duration, or an ISO 8601 time', parseWhen))
    .addOption(flag('--max-attempts <n>', 'how many times it may run', parseCount))
    .addOption(flag('--timeout <duration>', 'for each attempt, or false', asText(orFalse(parsePositiveDuration))))
    .addOption(flag('--after <ids>', 'wait until these jobs have completed: 41,42', parseIds))
    .option('--unique', 'store nothing while an equal job is pending or processing, and give its id')
    .action(async (handler: string, flags: DispatchFlags) => {
      const payload = await readPayload(flags.payload);
      const action = async (app: App) => {
        const id = await dispatch(app, { handler, payload }, flags);
        return { data: { id }, text: () => `Dispatched job ${id}.` };
      };
      await withTables(flags, action, 'as the module says');
    });
}

async function readPayload(given: string | undefined): Promise<unknown> {
  if (given === undefined) return undefined;
  const json = given === '-' ? await readText(process.stdin) : given;
  try {
    return JSON.parse(json);
  } catch (error) {
    throw usageError(`--payload is not valid JSON: ${(error as Error).message}`);
  }
}

function dispatch({ queuety }: App, job: { handler: string; payload: unknown }, flags: DispatchFlags): Promise<number> {
  // Any name may be given here, whichever ones an app has declared in `QueuetyJobs`.
  const pending = (queuety as { dispatch(name: string, payload: unknown): PendingJob }).dispatch(
    job.handler,
    job.payload,
  );
  if (flags.queue !== undefined) void pending.onQueue(flags.queue);
  if (flags.priority !== undefined) void pending.withPriority(flags.priority);
  if (flags.delay !== undefined) void pending.delay(flags.delay);
  if (flags.maxAttempts !== undefined) void pending.maxAttempts(flags.maxAttempts);
  if (flags.timeout !== undefined) void pending.timeout(flags.timeout);
  if (flags.after !== undefined) void pending.after(flags.after);
  if (flags.unique) void pending.unique();
  return pending.id();
}
