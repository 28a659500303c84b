import type { LimitInUse } from './reports.js';

/** One limit that a job is under. Jobs whose rules have the same kind and key count against each other. */
export interface Rule {
  kind: LimitInUse['kind'];
  key: string;
  /** `null`: the job counts towards the key, and never waits for it. */
  max: number | null;
  /** For `rate` and `failures`. */
  windowMs?: number;
  /** What the job takes. 1 by default. */
  units?: number;
}

/** All that admission needs to know about a limited job. */
export interface Limits {
  rules: Rule[];
  group?: string;
  costUnits?: number;
}

export interface Budgets {
  queues: ReadonlyMap<string, number>;
  groups: ReadonlyMap<string, number>;
}

export const DEFAULT_QUEUE = 'default';

/** The key of a rate: the one given, shared by all handlers, or else the handler's own. */
export function rateKey(key: string | undefined, handler: string): string {
  return key === undefined ? `handler:${handler}` : `key:${key}`;
}

/** A job's own rules and its budgets. Budgets are not stored, so a changed one applies to waiting jobs too. */
export function rulesWithBudgets({ rules, group, costUnits = 1 }: Limits, queue: string, budgets: Budgets): Rule[] {
  const all = [...rules];
  const queueBudget = budgets.queues.get(queue);
  if (queueBudget) all.push({ kind: 'budget', key: `queue:${queue}`, max: queueBudget, units: costUnits });
  const groupBudget = group === undefined ? undefined : budgets.groups.get(group);
  if (groupBudget) all.push({ kind: 'budget', key: `group:${group}`, max: groupBudget, units: costUnits });
  return all;
}

export function isSameRule(a: Rule, b: Rule): boolean {
  return a.kind === b.kind && a.key === b.key && a.max === b.max && a.windowMs === b.windowMs;
}

/** Jobs under such a rule run one at a time, and start in order. */
export function isSerial(rule: Rule): boolean {
  return rule.kind === 'concurrency' && rule.max === 1;
}
