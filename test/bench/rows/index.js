import { HEADLINE_ROWS } from './headline.js';
import { DISTANT_ROWS } from './distant.js';
import { OPERATION_ROWS, STEADY_ROW } from './operation.js';
import { WIDE_ROWS } from './wide.js';

const DEFAULTS = { engines: ['postgres', 'mysql', 'sqlite'], peers: {}, jobs: 100_000, runs: 3, deadlineSeconds: 300 };

const inGroup = (group, rows) => rows.map((row) => ({ ...DEFAULTS, group, ...row }));

/**
 * A row names a function of `workloads/`, the `params` to give it, and the `figures` to report of what it returns.
 *
 * A figure's `target` has a bound, `atLeast` or `atMost`: one number, or one for each engine that has a target. The
 * bound is on Queuety's figure itself, or on its ratio to one of `bestPeer`, a `system`, another `row` or a `limit`.
 */
export const ROWS = [
  ...inGroup('headline', HEADLINE_ROWS),
  ...inGroup('wide', [...WIDE_ROWS, ...OPERATION_ROWS, ...DISTANT_ROWS]),
  ...inGroup('steady', [STEADY_ROW]),
];
