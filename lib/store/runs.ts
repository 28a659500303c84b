// A range of ids costs a database much less than a list of them, since it is found with one index seek.

/** Shorter runs would not repay a statement of their own. */
const MIN_RUN = 200;
const MAX_RUN = 5_000;

/** Splits items into runs, in which each `continues` from the first at its offset, and the rest. */
export function findRuns<T>(
  items: readonly T[],
  continues: (first: T, next: T, offset: number) => boolean,
): { runs: T[][]; singles: T[] } {
  const runs: T[][] = [];
  const singles: T[] = [];
  for (let start = 0, end = 1; start < items.length; start = end++) {
    while (end < items.length && end - start < MAX_RUN && continues(items[start]!, items[end]!, end - start)) end++;
    if (end - start >= MIN_RUN) runs.push(items.slice(start, end));
    else for (let i = start; i < end; i++) singles.push(items[i]!);
  }
  return { runs, singles };
}
