import { type Parser, refuse } from './input.js';

/** Jobs of a higher priority run first within their queue; among equals, the oldest does. */
export const Priority = { Low: 0, Normal: 1, High: 2, Urgent: 3 } as const;
/** One of the values of the `Priority` constant. */
export type Priority = (typeof Priority)[keyof typeof Priority];

const SPELLINGS = new Map<unknown, Priority>(
  Object.entries(Priority).flatMap(([name, level]) =>
    [name.toLowerCase(), String(level), level].map((key) => [key, level] as const),
  ),
);

export const parsePriority: Parser<Priority> = (value, label) =>
  SPELLINGS.get(typeof value === 'string' ? value.trim().toLowerCase() : value) ??
  refuse(label, 'Priority.Low (0), Normal (1), High (2) or Urgent (3)', value);
