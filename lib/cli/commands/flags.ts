import { type Command, Option } from 'commander';
import type { JobFilter } from '../../inspect/job-filter.js';
import { parseId, parseKey, parseName, type Parser } from '../../job/input.js';
import { JobStatus, parseStatus } from '../../job/job.js';
import { hidePasswords, usageError } from '../failure.js';

/** Makes one of the library's parsers check a flag or an argument, before anything connects. */
export function parsed<T>(parse: Parser<T>, label: string): (text: string) => T {
  return (text) => {
    try {
      return parse(text, label);
    } catch (error) {
      // The message quotes only the start of the text, in which a misplaced URL's password could not be recognised.
      const isSecret = hidePasswords(text) !== text;
      throw usageError(isSecret ? `${label} cannot be ${hidePasswords(text)}` : (error as Error).message);
    }
  };
}

export function flag(flags: string, description: string, parse: Parser<unknown>): Option {
  const option = new Option(flags, description);
  return option.argParser(parsed(parse, option.long!));
}

/** For a value that the library parses again: a duration in milliseconds would be read as seconds. */
export function asText(parse: Parser<unknown>): Parser<string> {
  return (value, label) => {
    parse(value, label);
    return value as string;
  };
}

export const parseJobId = parsed(parseId, 'The job id');
export const queueFlag = (description: string) => flag('-q, --queue <name>', description, parseName);
export const handlerFlag = () => flag('--handler <name>', 'only jobs of this handler', parseName);

export interface FilterFlags extends Omit<JobFilter, 'batchId'> {
  batch?: number;
}

export function addFilterFlags(command: Command): Command {
  return command
    .addOption(flag('-s, --status <status>', `only jobs that are ${Object.values(JobStatus).join(', ')}`, parseStatus))
    .addOption(queueFlag('only jobs in this queue'))
    .addOption(handlerFlag())
    .addOption(flag('--group <name>', 'only jobs of this concurrency group', parseKey))
    .addOption(flag('--batch <id>', 'only members of this tracked batch', parseId));
}

export function toFilter({ status, queue, handler, group, batch }: FilterFlags): JobFilter {
  return { status, queue, handler, group, batchId: batch };
}
