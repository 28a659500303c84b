import { describe, expect, test } from '@jest/globals';
import { dueTicks, tickAfter, toTiming } from '../../lib/schedules/timing.js';

const MINUTE_MS = 60_000;
const stockholm = (cron, more = {}) => toTiming({ cron, timezone: 'Europe/Stockholm', ...more }, 'a test');

/** The ticks of a worker that is always up, and looks once a minute. */
function ticksBetween(timing, from, to) {
  const fired = [];
  let dueAt = tickAfter(timing, Date.parse(from));
  for (let now = Date.parse(from); now <= Date.parse(to); now += MINUTE_MS) {
    if (dueAt > now) continue;
    const { ticks, nextAt } = dueTicks(timing, { dueAt, now: now + 500, coveredSince: 0 });
    fired.push(...ticks);
    dueAt = nextAt;
  }
  return fired;
}

const show = (ticks) => ticks.map((at) => new Date(at).toISOString().slice(5, 16));

test('a time that the clock skips fires once, after the gap', () => {
  const [before, skipped, after, ...more] = ticksBetween(
    stockholm('30 2 * * *'),
    '2027-03-27T00:00Z',
    '2027-03-29T12:00Z',
  );
  expect([show([before, after]), more]).toEqual([['03-27T01:30', '03-29T00:30'], []]);
  expect(show([skipped])[0]).toMatch(/^03-28T01:[03]0$/);
});

test('a time that the clock repeats fires once', () => {
  const ticks = ticksBetween(stockholm('30 2 * * *'), '2027-10-30T00:00Z', '2027-11-01T12:00Z');
  expect(show(ticks)).toEqual(['10-30T00:30', expect.stringMatching(/^10-31T0[01]:30$/), '11-01T01:30']);
});

describe.each(['2027-03-28', '2027-10-31'])('across the clock change of %s', (day) => {
  test.each([
    ['*/15 * * * *', 15],
    ['0 * * * *', 60],
  ])('%s keeps its spacing in real time', (cron, minutes) => {
    const ticks = ticksBetween(stockholm(cron), `${day}T00:00+02:00`, `${day}T06:00+02:00`);
    expect(ticks.slice(1).map((at, index) => (at - ticks[index]) / MINUTE_MS)).toEqual(
      Array(360 / minutes - 1).fill(minutes),
    );
  });

  test.each(['30 2 * * *', '*/15 * * * *'])('the next tick of %s is never in the past', (cron) => {
    const moments = Array.from({ length: 48 }, (_, step) => Date.parse(`${day}T00:00+02:00`) + step * 7 * MINUTE_MS);
    expect(show(moments.filter((now) => tickAfter(stockholm(cron), now) <= now))).toEqual([]);
  });
});

test('the time zone is UTC unless one is given', () => {
  expect(show([tickAfter(toTiming({ cron: '0 3 * * *' }, 'a test'), Date.parse('2027-07-01'))])).toEqual([
    '07-01T03:00',
  ]);
});

test.each([{ every: 1_000 }, { cron: '* * * * * *' }])(
  'after a year down, %j catches up on the last 1,000 ticks',
  (when) => {
    const [dueAt, now] = [Date.parse('2026-01-01'), Date.parse('2027-01-01')];
    const { ticks, nextAt } = dueTicks(toTiming({ ...when, catchUp: 'all' }, 'a test'), {
      dueAt,
      now,
      coveredSince: now,
    });
    expect([ticks.length, ticks[0], ticks.at(-1), nextAt]).toEqual([1_000, now - 999_000, now, now + 1_000]);
  },
);
