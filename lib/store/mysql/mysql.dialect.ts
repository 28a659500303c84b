import { chunks, idsOf } from '../../job/collections.js';
import { QueuetyError } from '../../job/errors.js';
import { BaseDialect } from '../base-dialect.js';
import type { ClaimQuery, Dialect, GateHead, Naming, TableName, TableShape } from '../dialect.js';
import { keyOf } from '../lanes.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow } from '../rows.js';
import { assignments, columns, join, type Row, type SplitColumns, Sql, sql, type Value } from '../sql.js';
import { literal } from './literal.js';
import { walkIndex } from './walk-index.js';

const SEEKS_PER_STATEMENT = 200;
const MIGRATION_WAIT_SECONDS = 600;

export class MysqlDialect extends BaseDialect implements Dialect {
  /** Counted in UTC, since a local time is ambiguous at a clock change. */
  readonly now = sql`(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)`;
  protected readonly columnTypes = {
    serial: 'BIGINT AUTO_INCREMENT',
    // Every row of an insert spells out its values, and parsing this for each would double the cost.
    time: `BIGINT DEFAULT ${this.now.text}`,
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
    // InnoDB gives an insert whose row count is known one unbroken run of ids, in steps that a cluster may change.
    const followedBy = rows.length > 1 ? sql`SELECT @@auto_increment_increment AS step` : undefined;
    const { insertId, rows: settings } = yield { sql: this.insert(table, rows), followedBy };
    const step = (settings as { step: number }[])[0]?.step ?? 0;
    return rows.map((_, index) => insertId + index * step);
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    yield* execute(sql`${this.insert(table, rows)} ON DUPLICATE KEY UPDATE id = id`);
  }

  *updateVarying(table: TableName, rows: readonly Row[], { shared, varying }: SplitColumns): Operation {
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

  /** Reads the jobs as the update will leave them, which saves reading them again. */
  *claim({ index, where, orderBy, limit, set }: ClaimQuery): Operation<ClaimedRow[]> {
    const names = CLAIMED_COLUMNS.text.split(', ');
    const read = names.map((name) => (name in set ? sql`${set[name]!} AS ${new Sql(name)}` : new Sql(name)));
    yield BEGIN;
    const rows = yield* select<ClaimedRow>(
      sql`SELECT ${join(read)} FROM ${this.via('jobs', index)} WHERE ${where} ORDER BY ${orderBy} LIMIT ${limit} ${this.skipLocked}`,
    );
    for (const picked of this.byIds(idsOf(rows))) {
      const values = assignments({ ...set, started_at: rows[0]!.started_at });
      yield* execute(sql`UPDATE ${this.via('jobs')} SET ${values} WHERE ${picked}`);
    }
    return rows;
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

  protected override isDefault(table: TableName, column: string, value: Value): boolean {
    return (table === 'jobs' && value === this.now) || super.isDefault(table, column, value);
  }

  private insert(table: TableName, rows: readonly Row[]): Sql {
    const { shared, varying } = this.insertedColumns(table, rows);
    // Every row repeats the shared values, so they are quoted here, once.
    const common = Object.values(shared).map((value) => new Sql(sql`${value}`.render(literal)));
    const start = common.length > 0 ? [join(common)] : [];
    const tuples = rows.map((row) => join([...start, ...varying.map((name) => row[name]!)]));
    return sql`INSERT INTO ${this.tables[table]} (${columns([...Object.keys(shared), ...varying])}) VALUES (${join(tuples, '),(')})`;
  }
}
