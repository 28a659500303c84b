import { memoize } from '../../job/collections.js';
import { BEGIN, type Operation, type Result, type Statement } from '../operation.js';

// The parts of the `better-sqlite3` package that are used here. The package is the app's.
interface Prepared {
  reader: boolean;
  safeIntegers(on: boolean): Prepared;
  all(...parameters: unknown[]): unknown[];
  run(...parameters: unknown[]): { changes: number; lastInsertRowid: number | bigint };
}
export interface BetterSqlite {
  name: string;
  memory: boolean;
  open: boolean;
  inTransaction: boolean;
  prepare(text: string): Prepared;
  exec(text: string): void;
}

const OWN = { begin: 'BEGIN IMMEDIATE', commit: 'COMMIT', rollback: 'ROLLBACK' };
const NESTED = {
  begin: 'SAVEPOINT queuety',
  commit: 'RELEASE queuety',
  rollback: 'ROLLBACK TO queuety; RELEASE queuety',
};
/** Longer statements carry lists of ids, and never come again. */
const MAX_CACHED_CHARS = 1_500;

/** Runs a whole operation in one synchronous step, so that none of the app's statements can fall inside it. */
export class SqliteConnection {
  private readonly cached = memoize((text: string) => this.prepare(text), 200);

  constructor(readonly raw: BetterSqlite) {}

  drive<T>(operation: Operation<T>): T {
    const bracket = this.raw.inTransaction ? NESTED : OWN;
    let begun = false;
    try {
      let step = operation.next();
      while (!step.done) {
        if (step.value !== BEGIN) {
          step = operation.next(this.send(step.value));
          continue;
        }
        if (!begun) this.cached(bracket.begin).run();
        begun = true;
        step = operation.next();
      }
      if (begun) this.cached(bracket.commit).run();
      return step.value;
    } catch (error) {
      if (begun && this.raw.inTransaction) this.raw.exec(bracket.rollback);
      throw error;
    }
  }

  /** SQLite waits for another process's lock with the event loop stopped. The app's own setting is put back. */
  withoutWaiting<T>(work: () => T): T {
    if (this.raw.memory) return work();
    const [setting] = this.cached('SELECT timeout FROM pragma_busy_timeout').all() as [{ timeout: number }];
    this.raw.exec('PRAGMA busy_timeout = 0');
    try {
      return work();
    } finally {
      this.raw.exec(`PRAGMA busy_timeout = ${setting.timeout}`);
    }
  }

  private send({ sql, each = [[]] }: Statement): Result {
    const text = sql.render(() => '?');
    const prepared = text.length <= MAX_CACHED_CHARS || each[0]!.length > 0 ? this.cached(text) : this.prepare(text);
    const result: Result = { rows: [], affected: 0, insertId: 0 };
    if (prepared.reader) {
      result.rows =
        each.length === 1
          ? prepared.all(sql.parameters, ...each[0]!)
          : each.flatMap((more) => prepared.all(sql.parameters, ...more));
      return result;
    }
    for (const more of each) {
      const { changes, lastInsertRowid } = prepared.run(sql.parameters, ...more);
      result.affected += changes;
      result.insertId = Number(lastInsertRowid);
    }
    return result;
  }

  private prepare(text: string): Prepared {
    return this.raw.prepare(text).safeIntegers(false);
  }
}
