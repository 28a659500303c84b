import type { Rule } from '../job/limits.js';
import { keyOf } from './lanes.js';

const counters = new WeakMap<Rule, number>();

/** The number under which the use of a rule's kind and key is stored. */
export function counterOf(rule: Rule): number {
  let counter = counters.get(rule);
  if (counter === undefined) counters.set(rule, (counter = keyOf(`${rule.kind} ${rule.key}`)));
  return counter;
}

export function reservationOf(rule: Rule): number {
  return -counterOf(rule);
}

interface Use {
  units: number;
  oldest: number;
  /** The longest window among the rows. */
  longest: number | null;
}

/** The admission rule: what is in use of each counter, and so whether one more job may start. */
export class Ledger {
  /** Costly jobs that only their budget held back. */
  readonly newReservations: { jobId: number; rule: Rule }[] = [];
  /** When the first rate that held a job back has room again. */
  nextRoomAt: number | null = null;
  private readonly uses = new Map<number, Map<number | undefined, Use>>();
  private readonly taken = new Map<number, number>();
  private readonly reservedFor = new Map<number, number>();

  constructor(readonly now: number) {}

  setUse(counter: number, windowMs: number | undefined, use: Use): void {
    this.uses.set(counter, (this.uses.get(counter) ?? new Map<number | undefined, Use>()).set(windowMs, use));
  }

  setReservation(reservation: number, jobId: number): void {
    this.reservedFor.set(reservation, Math.min(jobId, this.reservedFor.get(reservation) ?? Infinity));
  }

  used(rule: Rule): number {
    return (this.useOf(rule)?.units ?? 0) + (this.taken.get(counterOf(rule)) ?? 0);
  }

  /** How many more jobs under all of these rules would fit. */
  room(rules: readonly Rule[]): number {
    return rules.reduce((room, rule) => Math.min(room, this.roomUnder(rule)), Infinity);
  }

  /** Whether a late start could not break a rule: a rate must be far from binding, and failures must be seen at once. */
  allowsClaimingAhead(rules: readonly Rule[]): boolean {
    return rules.every(
      (rule) => rule.kind !== 'failures' && (rule.kind !== 'rate' || this.roomUnder(rule) > rule.max! / 2),
    );
  }

  /** How long a start must be remembered, for the jobs with the longest window on its counter. */
  longestWindowMs(rule: Rule): number {
    return Math.max(
      rule.windowMs!,
      ...[...(this.uses.get(counterOf(rule))?.values() ?? [])].map((use) => use.longest ?? 0),
    );
  }

  /** Takes the job's share if all of its rules have room. Ask for the oldest job first. */
  admit(jobId: number, rules: readonly Rule[]): boolean {
    const full = rules.filter((rule) => this.roomUnder(rule) < 1 || this.isKeptForOlderJob(rule, jobId));
    if (full.length === 0) {
      for (const rule of charged(rules))
        this.taken.set(counterOf(rule), (this.taken.get(counterOf(rule)) ?? 0) + (rule.units ?? 1));
      for (const rule of rules)
        if (this.reservedFor.get(reservationOf(rule)) === jobId) this.reservedFor.delete(reservationOf(rule));
      return true;
    }
    for (const rule of full) {
      if (rule.windowMs === undefined) continue;
      const roomAt = (this.useOf(rule)?.oldest ?? this.now) + rule.windowMs + 1;
      this.nextRoomAt = Math.min(roomAt, this.nextRoomAt ?? Infinity);
    }
    if (full.every((rule) => rule.kind === 'budget' && rule.units! > 1 && !this.isKeptForOlderJob(rule, jobId))) {
      for (const rule of full) {
        this.setReservation(reservationOf(rule), jobId);
        this.newReservations.push({ jobId, rule });
      }
    }
    return false;
  }

  private useOf(rule: Rule): Use | undefined {
    return this.uses.get(counterOf(rule))?.get(rule.windowMs);
  }

  private roomUnder(rule: Rule): number {
    if (rule.max === null) return Infinity;
    const used = this.used(rule);
    // A job that costs more than its whole budget runs alone.
    return Math.max(Math.floor((rule.max - used) / (rule.units ?? 1)), used === 0 ? 1 : 0);
  }

  private isKeptForOlderJob(rule: Rule, jobId: number): boolean {
    return rule.kind === 'budget' && (this.reservedFor.get(reservationOf(rule)) ?? Infinity) < jobId;
  }
}

/** The rules that a start counts against, once for each counter. */
export function charged(rules: readonly Rule[]): readonly Rule[] {
  if (rules.length === 1 && rules[0]!.kind !== 'failures') return rules;
  const longestFirst = rules.toSorted((a, b) => (b.windowMs ?? 0) - (a.windowMs ?? 0));
  return longestFirst.filter(
    (rule, i) =>
      rule.kind !== 'failures' && longestFirst.findIndex((other) => counterOf(other) === counterOf(rule)) === i,
  );
}
