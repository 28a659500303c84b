/** The most units that were in use at once. Each span is `{ from, to, units? }`, and has ended at `to`. */
export function peakUse(spans) {
  const changes = spans.flatMap(({ from, to, units = 1 }) =>
    from < to
      ? [
          [from, units],
          [to, -units],
        ]
      : [],
  );
  let [used, peak] = [0, 0];
  for (const [, units] of changes.sort((a, b) => a[0] - b[0] || a[1] - b[1])) peak = Math.max(peak, (used += units));
  return peak;
}

/** The most of these times that any window holds. */
export function peakRate(times, windowMs) {
  return peakUse(times.map((from) => ({ from, to: from + windowMs })));
}

/** Each start in a journal, with the entries of its `end` and its `signal` where it had them. */
export function runsOf(journal) {
  const latest = new Map();
  const runs = [];
  for (const entry of journal.read()) {
    const key = `${entry.by} ${entry.id} ${entry.attempt}`;
    if (entry.event === 'start') runs.push(latest.set(key, { ...entry }).get(key));
    else if (entry.event === 'end' || entry.event === 'signal') latest.get(key)[entry.event] = entry;
  }
  return runs;
}
