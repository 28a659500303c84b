import { randomInt } from 'node:crypto';
import { type Naming, TABLE_NAMES } from '../dialect.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { join, list, sql } from '../sql.js';

const WRITES_PER_CHECK = 20;
/** About what SQLite assumes of a table that it has no statistics for. */
const ASSUMED_ROWS = 1_000_000;

/**
 * An app's `ANALYZE` or `PRAGMA optimize` mostly finds the live tables nearly empty. SQLite then scans them in place of
 * a lookup by id, however large they have become, and has no hint against that. So such statistics are replaced.
 */
export class FixedStatistics {
  private readonly tables: string[];
  private writes = 0;
  /** The statistics that this connection has loaded. */
  private loaded?: string;

  constructor({ prefix }: Naming) {
    this.tables = TABLE_NAMES.map((name) => prefix + name);
  }

  /** Counts a write, and gives whether to `check` before it. */
  isDue(): boolean {
    return this.writes++ % WRITES_PER_CHECK === 0;
  }

  *check(): Operation {
    const kept = yield* select<{ name: string }>(
      sql`SELECT name FROM sqlite_master WHERE name IN ('sqlite_stat1', 'sqlite_stat4')`,
    );
    if (kept.length === 0) return;
    const ours = sql`tbl IN ${list(this.tables)}`;
    const rows = yield* select<{ stat: string }>(sql`SELECT DISTINCT stat FROM sqlite_stat1 WHERE ${ours}`);
    let stat = rows.length === 1 && Number(rows[0]!.stat) >= ASSUMED_ROWS ? rows[0]!.stat : undefined;
    if (rows.length === 0 || (stat && stat === this.loaded)) return;
    yield BEGIN;
    if (!stat) {
      // A new number each time, by which other processes know that they must load it too.
      stat = String(ASSUMED_ROWS + randomInt(ASSUMED_ROWS));
      yield* execute(sql`DELETE FROM sqlite_stat1 WHERE ${ours}`);
      if (kept.length > 1) yield* execute(sql`DELETE FROM sqlite_stat4 WHERE ${ours}`);
      const values = this.tables.map((table) => sql`(${table}, NULL, ${stat!})`);
      yield* execute(sql`INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES ${join(values)}`);
    }
    // This analyzes nothing, and loads the statistics again.
    yield* execute(sql`ANALYZE sqlite_master`);
    this.loaded = stat;
  }
}
