import { expect, test } from '@jest/globals';
import { backoffMs } from '../../lib/job/backoff.js';
import { parseDuration } from '../../lib/job/duration.js';

test.each([
  [0, 0],
  [1.1, 1_100],
  ['30', 30_000],
  [' 1.5 ', 1_500],
  ['250ms', 250],
  ['5m', 300_000],
  ['2 hours', 7_200_000],
  ['7d', 604_800_000],
])('the duration %p is %p ms', (given, millis) => {
  expect(parseDuration(given, 'delay')).toBe(millis);
});

test.each([-1, '-5s', NaN, Infinity, '', 'soon', '1h30m', '5 parsecs', null, true, '9'.repeat(200)])(
  'the duration %p is refused, with examples',
  (given) => {
    expect(() => parseDuration(given, 'delay')).toThrow(/^delay must be .*'30s'/);
  },
);

test('exponential backoff stops growing at an hour', () => {
  expect([6, 7, 5_000].map((attempt) => backoffMs('exponential', attempt, new Error()))).toEqual([
    1_920_000, 3_600_000, 3_600_000,
  ]);
});
