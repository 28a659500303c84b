import { chunks } from '../../job/collections.js';
import { QueuetyError } from '../../job/errors.js';
import { BaseDialect } from '../base-dialect.js';
import type { Dialect, GateHead, Naming, TableName, TableShape } from '../dialect.js';
import { keyOf } from '../lanes.js';
import { execute, type Operation, select } from '../operation.js';
import { assignments, columns, insertedColumns, join, NOTHING, type Row, Sql, sql, type Value } from '../sql.js';
import { walkIndex } from './walk-index.js';

const SEEKS_PER_STATEMENT = 200;
const MIGRATION_WAIT_SECONDS = 600;

export class MysqlDialect extends BaseDialect implements Dialect {
  /** Counted in UTC, since a local time is ambiguous at a clock change. */
  readonly now = sql`(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)`;
  protected readonly columnTypes = {
    serial: 'BIGINT AUTO_INCREMENT',
    bigint: 'BIGINT',
    int: 'INT',
    name: 'VARCHAR(300)',
    digest: 'VARCHAR(32)',
    text: 'LONGTEXT',
  };

  constructor(naming: Naming) {
    super(naming, '`');
  }

  via(table: TableName, index?: string): Sql {
    return sql`${this.tables[table]} FORCE INDEX (${index ? this.indexName(table, index) : sql`PRIMARY`})`;
  }

  override deleteFrom(table: TableName, where: Sql): Sql {
    // Only this form takes an index hint. A scan would wait for every locked row in the table.
    return sql`DELETE ${this.tables[table]} FROM ${this.via(table)} WHERE ${where}`;
  }

  *insertRows(table: TableName, rows: readonly Row[]): Operation {
    yield* execute(this.insert(table, rows));
  }

  *insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]> {
    if (rows.length === 1) return [(yield { sql: this.insert(table, rows) }).insertId];
    // InnoDB gives an insert whose row count is known one unbroken run of ids, in steps that a cluster may change.
    const [server] = yield* select<{ step: number; now: number }>(
      sql`SELECT @@auto_increment_increment AS step, ${this.now} AS now`,
    );
    const { insertId } = yield { sql: this.insert(table, rows, server!.now) };
    return rows.map((_, index) => insertId + index * server!.step);
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    yield* execute(sql`${this.insert(table, rows)} ON DUPLICATE KEY UPDATE id = id`);
  }

  *updateVarying(
    table: TableName,
    rows: readonly Row[],
    { shared, varying }: { shared: Row; varying: string[] },
  ): Operation {
    const selects = rows.map((row, index) => {
      const values = varying.map((name) => (index > 0 ? row[name]! : sql`${row[name]!} AS ${new Sql(`v_${name}`)}`));
      return sql`SELECT ${join(values)}`;
    });
    const own = Object.fromEntries(varying.filter((name) => name !== 'id').map((name) => [name, new Sql(`v_${name}`)]));
    yield* execute(
      sql`UPDATE (${join(selects, ' UNION ALL ')}) v STRAIGHT_JOIN ${this.via(table)} ON id = v_id SET ${assignments({ ...shared, ...own })}`,
    );
  }

  *seekEach<T>(tuples: readonly (readonly number[])[], query: (...values: Sql[]) => Sql): Operation<T[]> {
    let rows: T[] = [];
    for (const some of chunks(tuples, SEEKS_PER_STATEMENT)) {
      const seeks = some.map((tuple) => sql`(${query(...tuple.map((value) => sql`${value}`))})`);
      rows = rows.concat(yield* select<T>(join(seeks, ' UNION ALL ')));
    }
    return rows;
  }

  // A dependent subquery cannot seek to a range here, so there is no recursive walk over the index.
  override distinctLanes(): Sql {
    return sql`SELECT MIN(line) AS line FROM ${this.via('jobs', 'line')} WHERE line > 0`;
  }

  *lanesAfter(lane: number): Operation<number[]> {
    const walk = { from: this.via('jobs', 'line'), by: 'line', after: lane, limit: Number.MAX_SAFE_INTEGER } as const;
    return (yield* walkIndex(walk)).map((row) => row.line);
  }

  *gateHeads(
    lanes: readonly number[],
    { afterGate, limit }: { afterGate: number; limit: number },
  ): Operation<GateHead[]> {
    let heads: GateHead[] = [];
    for (const lane of lanes)
      heads = heads.concat(
        yield* walkIndex({ from: this.via('jobs', 'line'), by: 'place', lane, after: afterGate, limit }),
      );
    return heads;
  }

  createTable(table: TableName, shape: TableShape): Sql[] {
    const indexes = Object.entries(shape.indexes ?? {}).map(
      ([name, { on }]) => sql`KEY ${this.indexName(table, name)} (${new Sql(on)})`,
    );
    const definition = join([
      this.columnDefinitions(shape),
      sql`PRIMARY KEY (${new Sql(shape.primaryKey)})`,
      ...indexes,
    ]);
    return [
      sql`CREATE TABLE IF NOT EXISTS ${this.tables[table]} (${definition}) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`,
    ];
  }

  *hasTable(table: TableName): Operation<boolean> {
    const { schema, prefix } = this.naming;
    const where = sql`table_schema = ${schema ?? sql`DATABASE()`} AND table_name = ${prefix + table}`;
    return (yield* select(sql`SELECT 1 FROM information_schema.tables WHERE ${where}`)).length > 0;
  }

  *whileMigrating(migrate: () => Operation): Operation {
    // Each DDL statement commits by itself, so the lock has to be the session's.
    const name = `queuety_${keyOf(this.tables.jobs.text)}`;
    const [lock] = yield* select<{ held: number }>(sql`SELECT GET_LOCK(${name}, ${MIGRATION_WAIT_SECONDS}) AS held`);
    if (!lock!.held)
      throw new QueuetyError(
        "Another process has been migrating Queuety's tables for 10 minutes. Check on it, then boot again.",
      );
    try {
      yield* migrate();
    } finally {
      yield* execute(sql`DO RELEASE_LOCK(${name})`);
    }
  }

  /** Every row repeats the shared values, so the clock is given as a number where it is known. */
  private insert(table: TableName, rows: readonly Row[], now: Value = this.now): Sql {
    const { shared, varying } = insertedColumns(rows);
    const common = join(Object.values(shared).map((value) => (value === this.now ? now : value)));
    const comma = common.text && varying.length > 0 ? sql`,` : NOTHING;
    const tuples = rows.map((row) => sql`(${common}${comma}${join(varying.map((name) => row[name]!))})`);
    return sql`INSERT INTO ${this.tables[table]} (${columns([...Object.keys(shared), ...varying])}) VALUES ${join(tuples)}`;
  }
}
