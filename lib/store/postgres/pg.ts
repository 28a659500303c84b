import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

// The parts of the `pg` package that are used here. The package is the app's, so its types may not be installed.

export interface PgResult {
  rows: unknown[];
  rowCount: number | null;
}

export interface PgQuery {
  name?: string;
  text: string;
  values?: readonly (string | number)[];
  types?: { getTypeParser(oid: number): (text: string) => unknown };
}

export interface PgClient extends EventEmitter {
  connection: { stream: Socket };
  connectionParameters: object;
  /** As the other end gave it at login. */
  processID: number;
  query(query: PgQuery | string): Promise<PgResult | PgResult[]>;
  release(destroy?: boolean): void;
}

export interface PgPool extends EventEmitter {
  options: { password?: unknown };
  connect(): Promise<PgClient>;
}

/** Reads an array of numbers from its text form. */
export function numbersOf(array: string): number[] {
  return JSON.parse(`[${array.slice(1, -1)}]`) as number[];
}
