import { types } from 'node:util';
import ms from 'ms';
import { type Parser, refuse } from './input.js';

/** A number of seconds, or a string with a unit: `'250ms'`, `'30s'`, `'5m'`, `'2 hours'`, `'7d'`. */
export type Duration = number | string;

/** A wait counted from the database's clock, or a fixed moment. */
export type Delay = { forMs: number } | { untilMs: number };

const MAX_MS = ms('100y');

/** Gives whole milliseconds. */
export const parseDuration: Parser<number> = (value, label) => {
  const millis = toMillis(value);
  if (millis !== undefined && millis >= 0 && millis <= MAX_MS) return Math.ceil(millis - 1e-6) + 0;
  return refuse(
    label,
    "a number of seconds or a string such as '250ms', '30s' or '2 hours', from 0 to 100 years",
    value,
  );
};

function toMillis(value: unknown): number | undefined {
  if (typeof value === 'number') return value * 1000;
  if (typeof value !== 'string' || !value.trim()) return undefined;
  const text = value.trim();
  return /\d$/.test(text) ? ms(`${text}s` as ms.StringValue) : ms(text as ms.StringValue);
}

export const parsePositiveDuration: Parser<number> = (value, label) =>
  parseDuration(value, label) || refuse(label, 'longer than 0', value);

export const parseDelay: Parser<Delay> = (value, label) => {
  if (!types.isDate(value)) return { forMs: parseDuration(value, label) };
  return Number.isNaN(value.getTime()) ? refuse(label, 'a valid Date', value) : { untilMs: value.getTime() };
};

export function showDuration(millis: number): string {
  return `${millis / 1000}s`;
}
