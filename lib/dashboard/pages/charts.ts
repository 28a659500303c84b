import { chunks } from '../../job/collections.js';
import type { MinuteMetrics } from '../../job/reports.js';
import { chart, roundCeiling } from '../view/chart.js';
import { compact, count, duration, percent } from '../view/format.js';
import { html, type Html } from '../view/html.js';

const COLUMNS = 60;

function merge(minutes: readonly MinuteMetrics[]) {
  const sum = (read: (minute: MinuteMetrics) => number) => minutes.reduce((total, each) => total + read(each), 0);
  const [completed, failed] = [sum((each) => each.completed), sum((each) => each.failed)];
  const attempts = completed + failed;
  return {
    at: minutes[0]!.at,
    completed,
    failed,
    attempts,
    buried: sum((each) => each.buried),
    meanWaitMs: attempts ? sum((each) => each.meanWaitMs * (each.completed + each.failed)) / attempts : null,
    // Percentiles cannot be merged, so a column of several minutes shows its worst.
    p95WaitMs: attempts ? Math.max(...minutes.map((each) => each.p95WaitMs)) : null,
  };
}

function waitCeiling(millis: number): number {
  const unit = [3_600_000, 60_000].find((size) => millis > size) ?? 1;
  return roundCeiling(millis / unit) * unit;
}

/** Throughput, failures and wait time. `timeline` ends with the current minute. */
export function charts(timeline: readonly MinuteMetrics[]): Html {
  const minutes = timeline.length - 1;
  // Without the oldest minute the columns are equal. Otherwise the last would be a stub that looks like an outage.
  const columns = [...chunks(timeline.slice(1), Math.ceil(minutes / COLUMNS))].map(merge);
  const total = merge(timeline);
  const axis = { times: columns.map(({ at }) => at), spanMs: minutes * 60_000 };
  const counted = { ...axis, shape: 'bars', ceiling: roundCeiling, format: compact } as const;
  return html`<div class="charts">${[
    chart({
      ...counted,
      title: 'Throughput',
      figure: count(total.completed),
      caption: 'completed',
      series: [{ name: 'Completed', tone: 'completed', values: columns.map((each) => each.completed) }],
    }),
    chart({
      ...counted,
      title: 'Failures',
      figure: count(total.failed),
      caption: `failed, ${percent(total.failed / (total.attempts || 1))} of attempts`,
      series: [
        { name: 'Buried', tone: 'buried', values: columns.map((each) => each.buried) },
        { name: 'Retried', tone: 'warning', values: columns.map((each) => each.failed - each.buried) },
      ],
    }),
    chart({
      ...axis,
      shape: 'lines',
      ceiling: waitCeiling,
      format: duration,
      title: 'Wait time',
      figure: total.meanWaitMs === null ? '–' : duration(total.meanWaitMs),
      caption: 'from due to started, on average',
      series: [
        { name: 'p95', tone: 'pending', values: columns.map((each) => each.p95WaitMs) },
        { name: 'Mean', tone: 'processing', values: columns.map((each) => each.meanWaitMs) },
      ],
    }),
  ]}</div>`;
}
