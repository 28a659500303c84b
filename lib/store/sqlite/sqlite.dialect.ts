import { BaseDialect } from '../base-dialect.js';
import type { ClaimQuery, Dialect, GateHead, Naming, TableName, TableShape } from '../dialect.js';
import { BEGIN, type Operation, select } from '../operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow } from '../rows.js';
import { assignments, columns, join, NOTHING, type Row, type SplitColumns, Sql, sql } from '../sql.js';

/** Room that a claim gives up for what it writes, so that the row does not grow and split its page. */
const SPARE = new Sql(`, spare BLOB DEFAULT X'${'00'.repeat(23)}'`);
const PARAMETER = new Sql('?');
const INSERT_SIZES = [64, 8, 1];

export class SqliteDialect extends BaseDialect implements Dialect {
  readonly now = sql`(SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER))`;
  // A transaction holds the whole database.
  override readonly forUpdate = NOTHING;
  override readonly skipLocked = NOTHING;
  protected readonly columnTypes = {
    serial: 'INTEGER PRIMARY KEY AUTOINCREMENT',
    time: 'INTEGER',
    bigint: 'INTEGER',
    int: 'INTEGER',
    name: 'TEXT',
    digest: 'TEXT',
    text: 'TEXT',
  };

  constructor(naming: Naming) {
    super(naming, '"');
  }

  via(table: TableName, index?: string): Sql {
    return index ? sql`${this.tables[table]} INDEXED BY ${this.indexName(table, index)}` : this.tables[table];
  }

  *insertRows(table: TableName, rows: readonly Row[]): Operation {
    yield* this.insert(table, rows);
  }

  *insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]> {
    const lastId = yield* this.insert(table, rows);
    return rows.map((_, index) => lastId - rows.length + 1 + index);
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    yield* this.insert(table, rows, sql`WHERE true ON CONFLICT DO NOTHING`);
  }

  *updateVarying(table: TableName, rows: readonly Row[], { shared, varying }: SplitColumns): Operation {
    const names = varying.filter((name) => name !== 'id');
    const values = { ...shared, ...Object.fromEntries(names.map((name) => [name, PARAMETER])) };
    yield BEGIN;
    yield {
      sql: sql`UPDATE ${this.tables[table]} SET ${assignments(values)} WHERE id = ?`,
      each: valuesOf(rows, [...names, 'id']),
    };
  }

  *seekEach<T>(tuples: readonly (readonly number[])[], query: (...values: Sql[]) => Sql): Operation<T[]> {
    if (tuples.length === 0) return [];
    const parameters = tuples[0]!.map((_, index) => new Sql(`@${index}`));
    return (yield { sql: query(...parameters), each: tuples.map((tuple) => [{ ...tuple }]) }).rows as T[];
  }

  *gateHeads(
    lanes: readonly number[],
    { afterGate, limit }: { afterGate: number; limit: number },
  ): Operation<GateHead[]> {
    return yield* select<GateHead>(sql`
      WITH RECURSIVE gates (in_line, at_place, head, steps) AS (
        SELECT value, ${afterGate}, 0, 0 FROM json_each(${JSON.stringify(lanes)})
        UNION ALL SELECT in_line, place, id, steps + 1 FROM gates CROSS JOIN ${this.tables.jobs} ON id = (
          SELECT id FROM ${this.via('jobs', 'line')} WHERE line = in_line AND place > at_place ORDER BY place, id LIMIT 1
        ) WHERE steps < ${limit}
      ) SELECT in_line AS line, at_place AS place, head AS id FROM gates WHERE steps > 0`);
  }

  *claim({ index, where, orderBy, limit, set }: ClaimQuery): Operation<ClaimedRow[]> {
    yield BEGIN;
    return yield* select<ClaimedRow>(sql`
      UPDATE ${this.tables.jobs} SET ${assignments(set)}, spare = NULL
      WHERE id IN (SELECT id FROM ${this.via('jobs', index)} WHERE ${where} ORDER BY ${orderBy} LIMIT ${limit})
      RETURNING ${CLAIMED_COLUMNS}`);
  }

  createTable(table: TableName, shape: TableShape): Sql[] {
    const key = shape.columns.id === 'serial' ? NOTHING : new Sql(`, PRIMARY KEY (${shape.primaryKey})`);
    return [
      sql`CREATE TABLE IF NOT EXISTS ${this.tables[table]} (${this.columnDefinitions(shape)}${table === 'jobs' ? SPARE : NOTHING}${key})`,
      ...this.createIndexes(table, shape),
    ];
  }

  *hasTable(table: TableName): Operation<boolean> {
    return (
      (yield* select(sql`SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ${this.naming.prefix + table}`))
        .length > 0
    );
  }

  *whileMigrating(migrate: () => Operation): Operation {
    yield BEGIN;
    yield* migrate();
  }

  /** Gives the last id. Statements come in a few sizes, so that they are prepared once. */
  private *insert(table: TableName, rows: readonly Row[], onConflict = NOTHING): Operation<number> {
    const { shared, varying } = this.insertedColumns(table, rows);
    const values = join([...Object.values(shared), ...varying.map((_, index) => new Sql(`column${index + 1}`))]);
    const head = sql`INSERT INTO ${this.tables[table]} (${columns([...Object.keys(shared), ...varying])}) SELECT ${values}`;
    const tuple = `(${varying.map(() => '?').join() || 'NULL'})`;
    let [next, lastId] = [0, 0];
    yield BEGIN;
    for (const size of INSERT_SIZES) {
      const each: unknown[][] = [];
      for (; next + size <= rows.length; next += size) {
        const parameters: unknown[] = [];
        for (let i = next; i < next + size; i++) for (const name of varying) parameters.push(rows[i]![name]);
        each.push(parameters);
      }
      if (each.length === 0) continue;
      const source = new Sql(Array<string>(size).fill(tuple).join());
      lastId = (yield { sql: sql`${head} FROM (VALUES ${source}) ${onConflict}`, each }).insertId;
    }
    return lastId;
  }
}

function valuesOf(rows: readonly Row[], names: readonly string[]): unknown[][] {
  return rows.map((row) => names.map((name) => row[name]));
}
