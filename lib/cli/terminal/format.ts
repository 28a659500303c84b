import ms from 'ms';

/** `1 job`, `1,200 jobs`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** In UTC, to the second. */
export function timestamp(date: Date): string {
  return date.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** `5m ago`, `in 2h`. */
export function relative(date: Date): string {
  const aheadMs = date.getTime() - Date.now();
  if (Math.abs(aheadMs) < 1_000) return 'now';
  return aheadMs > 0 ? `in ${ms(aheadMs)}` : `${ms(-aheadMs)} ago`;
}

export function moment(date: Date | null): string | null {
  return date && `${timestamp(date)} (${relative(date)})`;
}

/** A measured time: `12ms`, `1.5s`. */
export function elapsed(millis: number): string {
  return millis < 1_000 ? `${Math.round(millis)}ms` : `${(millis / 1_000).toFixed(1)}s`;
}

export function shorten(text: string, maxChars: number): string {
  const chars = [...text];
  return chars.length > maxChars ? `${chars.slice(0, maxChars - 1).join('')}…` : text;
}
