/** The value under `key`, made first if there is none. */
export function entry<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) entry(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** Splits items into runs of at most `maxItems` and, unless one item alone is heavier, at most `maxWeight`. */
export function chunks<T>(
  items: readonly T[],
  maxItems: number,
  weigh?: { of: (item: T) => number; max: number },
): T[][] {
  const runs: T[][] = [];
  let start = 0;
  let weight = 0;
  for (let i = 0; i < items.length; i++) {
    const itemWeight = weigh ? weigh.of(items[i]!) : 0;
    if (i > start && (i - start >= maxItems || (weigh && weight + itemWeight > weigh.max))) {
      runs.push(items.slice(start, i));
      [start, weight] = [i, 0];
    }
    weight += itemWeight;
  }
  if (start < items.length) runs.push(items.slice(start));
  return runs;
}

/** Remembers the results of a pure function, and forgets them all when there are too many. */
export function memoize<K, V>(compute: (key: K) => V, maxEntries = 10_000): (key: K) => V {
  const results = new Map<K, V>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      if (results.size >= maxEntries) results.clear();
      results.set(key, (result = compute(key)));
    }
    return result;
  };
}

export function idsOf(rows: readonly { id: number }[]): number[] {
  return rows.map((row) => row.id);
}

/** The highest of the numbers, each once, in descending order. */
export function highest(numbers: Iterable<number>, count: number): number[] {
  return [...new Set(numbers)].sort((a, b) => b - a).slice(0, count);
}
