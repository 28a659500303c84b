import { html, type Html } from './html.js';

const WHOLE = new Intl.NumberFormat('en');
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 2 });

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1_000],
] as const;

export const count = (value: number) => WHOLE.format(value);
export const compact = (value: number) => COMPACT.format(value);
export const percent = (share: number) => PERCENT.format(share);
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** In the largest unit that fits: `340ms`, `1.5s`, `12m`. */
export function duration(millis: number): string {
  const [unit, size] = UNITS.find(([, each]) => millis >= each) ?? ['ms', 1];
  const value = millis / size;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))}${unit}`;
}

/** A setting, which must not be rounded: `90s`, `2h`. */
export function exactDuration(millis: number): string {
  const [unit, size] = UNITS.find(([, each]) => millis % each === 0) ?? ['ms', 1];
  return `${millis / size}${unit}`;
}

export function utc(date: Date): string {
  return Number.isNaN(date.getTime()) ? 'unknown' : date.toISOString().replace(/T(.{8}).*/, ' $1 UTC');
}

/** `5m ago` or `in 2h`, with the exact time on hover. */
export function when(date: Date | null): Html {
  if (!date) return html`<span class="faint">–</span>`;
  const ahead = date.getTime() - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ahead) >= size);
  const span = unit && `${Math.round(Math.abs(ahead) / unit[1])}${unit[0]}`;
  const text = !span ? 'just now' : ahead > 0 ? `in ${span}` : `${span} ago`;
  return html`<time datetime="${date.toJSON()}" title="${utc(date)}">${text}</time>`;
}
