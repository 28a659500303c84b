import { inspect } from 'node:util';
import { printable } from './error-record.js';
import { QueuetyError } from './errors.js';

/** Checks one input and gives its clean form. `label` is what an error calls the input. */
export type Parser<T> = (value: unknown, label: string) => T;

/** The result of `parseObject`: the keys that were given, parsed. */
export type Parsed<Parsers> = { [Key in keyof Parsers]?: Parsers[Key] extends Parser<infer T> ? T : never };

const MAX_NAME_CHARS = 255;
const MAX_COUNT = 2 ** 31 - 1;

/** A short, safe rendering of a value for an error message. */
export function show(value: unknown): string {
  return printable(inspect(value, { depth: 1, maxStringLength: 60, maxArrayLength: 5, breakLength: Infinity })).slice(
    0,
    200,
  );
}

export function refuse(label: string, expected: string, value: unknown): never {
  throw new QueuetyError(`${label} must be ${expected}, but got ${show(value)}.`);
}

export function parseWhole(value: unknown, label: string, [min, max]: [number, number]): number {
  const number =
    typeof value === 'bigint' || (typeof value === 'string' && /^\s*\d+\s*$/.test(value)) ? Number(value) : value;
  if (typeof number === 'number' && Number.isInteger(number) && number >= min && number <= max) return number;
  return refuse(label, `a whole number from ${min} to ${max}`, value);
}

export const parseCount: Parser<number> = (value, label) => parseWhole(value, label, [1, MAX_COUNT]);

export const parseId: Parser<number> = (value, label) => parseWhole(value, label, [1, Number.MAX_SAFE_INTEGER]);

/** A handler, queue, schedule or batch name. Case is kept, and surrounding spaces are dropped. */
export const parseName: Parser<string> = (value, label) => {
  const name = typeof value === 'string' ? value.trim() : '';
  if (name && name.length <= MAX_NAME_CHARS && !/[\p{Cc}\p{Cs}]/u.test(name)) return name;
  return refuse(label, `a name of 1 to ${MAX_NAME_CHARS} characters, with no control characters`, value);
};

/** A group or key, which often comes from data: any text, or a number. */
export const parseKey: Parser<string> = (value, label) => {
  const key = typeof value === 'bigint' || Number.isFinite(value) ? String(value) : value;
  if (typeof key === 'string' && key.trim() && key.length <= 1_000) return key.trim();
  return refuse(label, 'a number or a string of 1 to 1000 characters', value);
};

export const parseNames: Parser<string[]> = (value, label) => {
  const names: unknown = typeof value === 'string' ? value.split(',') : value;
  if (!Array.isArray(names) || names.length === 0) return refuse(label, 'a list of at least one name', value);
  return [...new Set(names.map((name) => parseName(name, `Each of ${label}`)))];
};

export function oneOf<const T extends string>(choices: readonly T[]): Parser<T> {
  return (value, label) =>
    choices.find((choice) => typeof value === 'string' && choice.toLowerCase() === value.trim().toLowerCase()) ??
    refuse(label, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, value);
}

export const parseBoolean: Parser<boolean> = (value, label) => {
  const word = typeof value === 'string' || typeof value === 'boolean' ? String(value).trim().toLowerCase() : '';
  return word === 'true' || word === 'false' ? word === 'true' : refuse(label, 'true or false', value);
};

/** Also takes `false`, or the word as an environment variable gives it. */
export function orFalse<T>(parse: Parser<T>): Parser<T | false> {
  return (value, label) =>
    value === false || (typeof value === 'string' && /^\s*false\s*$/i.test(value)) ? false : parse(value, label);
}

export function parseFunction<T>(value: unknown, label: string): T {
  return typeof value === 'function' ? (value as T) : refuse(label, 'a function', value);
}

export const asGiven: Parser<unknown> = (value) => value;

/** Parses each key that is set, and refuses keys that have no parser. */
export function parseObject<Parsers extends Record<string, Parser<unknown>>>(
  value: unknown,
  parsers: Parsers,
  label: string,
): Parsed<Parsers> {
  const parsed: Record<string, unknown> = {};
  if (value === undefined) return parsed as Parsed<Parsers>;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return refuse(label, 'an object', value);
  for (const key of Object.keys(value)) {
    if (!Object.hasOwn(parsers, key)) throw unknownKey(key, Object.keys(parsers), label);
    const given = (value as Record<string, unknown>)[key];
    if (given !== undefined) parsed[key] = parsers[key]!(given, `${key} in ${label}`);
  }
  return parsed as Parsed<Parsers>;
}

function unknownKey(key: string, known: string[], label: string): QueuetyError {
  const meant = known.find((candidate) => candidate.toLowerCase() === key.toLowerCase().replace(/[\s_-]/g, ''));
  const remedy = meant ? `Did you mean '${meant}'?` : `Use one of: ${known.join(', ')}.`;
  return new QueuetyError(`Unknown option ${show(key)} in ${label}. ${remedy}`);
}
