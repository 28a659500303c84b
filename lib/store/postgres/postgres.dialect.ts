import { idsOf } from '../../job/collections.js';
import { BaseDialect } from '../base-dialect.js';
import type { ClaimQuery, Completion, Dialect, GateHead, Naming, TableName, TableShape } from '../dialect.js';
import { keyOf } from '../lanes.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { type ClaimedRow, ENDING_COLUMNS, KEPT_COLUMNS, statusCode } from '../rows.js';
import {
  assignments,
  columns,
  join,
  NOTHING,
  type Row,
  type SplitColumns,
  Sql,
  sql,
  type Value,
  variable,
} from '../sql.js';
import { numbersOf } from './pg.js';
import { claim } from './postgres-claim.js';

// Stored strings are JSON or checked names, so they never hold these control characters.
const SEPARATOR = '\x1f';
const NULL_MARK = '\x1e';

const MIN_ARRAY = 10;

const EAGER_VACUUM =
  'autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0';
const CHURN_SETTINGS = {
  replaced: EAGER_VACUUM,
  // Room for a second version of each row on its page keeps a claim from touching any index.
  updated: `fillfactor = 49, ${EAGER_VACUUM}`,
  // At its default pace, vacuum falls behind the pruning of a busy queue.
  kept: 'autovacuum_vacuum_cost_limit = 2000',
};

/** Numbers as an array that is written into the statement, which can then share its round trip with others. */
function numbers(values: readonly Value[]): Sql {
  return sql`'{${join(values)}}'::int8[]`;
}

/** The same as a parameter, for a statement that keeps its plan. */
function variableNumbers(values: readonly Value[]): Sql {
  return sql`${`{${join(values).text}}`}::int8[]`;
}

/** One column of a bulk write as an array. Joining is far cheaper than the driver's quoting of each element. */
function array(values: readonly Value[], ofNumbers = numbers): Sql {
  if (!values.some((value) => typeof value === 'string')) return ofNumbers(values);
  const joined = (values as (string | null)[]).map((value) => value ?? NULL_MARK).join(SEPARATOR);
  return sql`string_to_array(${joined}, chr(31), chr(30))`;
}

/** The columns `names` of the rows, as a table `v` whose columns are those names with a `v_` in front. */
function unnest(rows: readonly object[], names: readonly string[], ofNumbers = numbers): Sql {
  const column = (name: string) => rows.map((row) => (row as Row)[name] ?? null);
  return sql`(SELECT ${join(names.map((name) => sql`unnest(${array(column(name), ofNumbers)}) AS ${given(name)}`))}) v`;
}

function given(name: string): Sql {
  return new Sql(`v_${name}`);
}

/** Unlike a plain `=`, this can only be joined by an index lookup for each given row, whatever the statistics say. */
const BY_GIVEN_ID = sql`id = ANY (ARRAY[v_id])`;

export class PostgresDialect extends BaseDialect implements Dialect {
  /** As a subquery, it is worked out once and not for each row. */
  readonly now = sql`(SELECT (date_part('epoch', statement_timestamp()) * 1000)::int8)`;
  protected readonly columnTypes = {
    serial: 'bigserial',
    time: 'bigint',
    bigint: 'bigint',
    int: 'integer',
    name: 'text COLLATE "C"',
    digest: 'text COLLATE "C"',
    text: 'text',
  };

  constructor(naming: Naming) {
    super(naming, '"');
  }

  via(table: TableName): Sql {
    return this.tables[table];
  }

  override seek(column: Sql, value: Sql | number): Sql {
    return sql`${column} BETWEEN ${value} AND ${value}`;
  }

  override inLane(lane: Sql, fromId: Sql): Sql {
    return sql`(line, place, id) >= (${lane}, 0, ${fromId}) AND line <= ${lane}`;
  }

  override name(text: string): Sql {
    // A statement with a parameter cannot be sent together with the planner's settings.
    return new Sql(`(SELECT convert_from(decode('${Buffer.from(text).toString('hex')}', 'hex'), 'UTF8') COLLATE "C")`);
  }

  override among(values: readonly Value[]): Sql {
    // As a subquery, the planner does not weigh each element.
    if (values.length < MIN_ARRAY) return super.among(values);
    return sql`= ANY ((SELECT ${array(values)})::${typeof values[0] === 'string' ? sql`text` : sql`int8`}[])`;
  }

  *insertRows(table: TableName, rows: readonly Row[]): Operation {
    yield { sql: this.insert(table, rows), keepsPlan: true };
  }

  *insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]> {
    const insert = sql`${this.insert(table, rows)} RETURNING id`;
    if (rows.length === 1) return idsOf((yield { sql: insert, keepsPlan: true }).rows as { id: number }[]);
    const packed = sql`
      WITH added AS (${insert})
      SELECT min(id) AS first, CASE WHEN max(id) - min(id) >= count(*) THEN array_agg(id) END AS ids FROM added`;
    const [{ first, ids }] = (yield { sql: packed, keepsPlan: true }).rows as [{ first: number; ids: string | null }];
    return ids === null ? rows.map((_, index) => first + index) : numbersOf(ids);
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    // A false condition still locks the row that is in the way, and writes no new version of it.
    yield* execute(sql`${this.insert(table, rows)} ON CONFLICT (id) DO UPDATE SET id = EXCLUDED.id WHERE false`);
  }

  *updateVarying(table: TableName, rows: readonly Row[], { shared, varying }: SplitColumns): Operation {
    const own = Object.fromEntries(varying.filter((name) => name !== 'id').map((name) => [name, given(name)]));
    yield* execute(
      sql`UPDATE ${this.tables[table]} SET ${assignments({ ...shared, ...own })} FROM ${unnest(rows, varying)} WHERE ${BY_GIVEN_ID}`,
    );
  }

  *seekEach<T>(tuples: readonly (readonly number[])[], query: (...values: Sql[]) => Sql): Operation<T[]> {
    if (tuples.length === 0) return [];
    const names = Object.keys(tuples[0]!);
    return yield* select<T>(
      sql`SELECT found.* FROM ${unnest(tuples, names)}, LATERAL (${query(...names.map(given))}) found`,
    );
  }

  *gateHeads(
    lanes: readonly number[],
    { afterGate, limit }: { afterGate: number; limit: number },
  ): Operation<GateHead[]> {
    return yield* select<GateHead>(sql`
      WITH RECURSIVE gates (in_line, at_place, head, steps) AS (
        SELECT unnest(${array(lanes)}), ${afterGate}::int8, 0::int8, 0
        UNION ALL SELECT in_line, place, id, steps + 1 FROM gates, LATERAL (
          SELECT place, id FROM ${this.tables.jobs} WHERE line = in_line AND place > at_place ORDER BY place, id LIMIT 1
        ) found WHERE steps < ${limit}
      ) SELECT in_line AS line, at_place AS place, head AS id FROM gates WHERE steps > 0`);
  }

  claim(query: ClaimQuery): Operation<ClaimedRow[]> {
    return claim(this.tables.jobs, query);
  }

  completeEach(completions: readonly Completion[], unflagged: Sql): Operation<number[] | 'all'> {
    const hasResults = completions.some((completion) => completion.result);
    const source = unnest(completions, hasResults ? ['id', 'claim', 'result'] : ['id', 'claim']);
    const result = hasResults ? given('result') : sql`NULL::text`;
    return this.complete(completions.length, {
      deleted: sql`USING ${source} WHERE ${BY_GIVEN_ID} AND claim = v_claim AND ${unflagged} RETURNING ${KEPT_COLUMNS}, ${result} AS result`,
      kept: sql`result FROM moved`,
    });
  }

  completeRun({ from, to }: { from: number; to: number }, owned: Sql): Operation<number[] | 'all'> {
    const inRun = sql`id BETWEEN ${from} AND ${to}`;
    // The statement still sees the rows that it deletes. Reading them again is cheaper than having them returned.
    return this.complete(to - from + 1, {
      deleted: sql`WHERE ${inRun} AND ${owned} RETURNING id`,
      kept: sql`NULL FROM ${this.tables.jobs} WHERE ${inRun} AND ((SELECT whole FROM counted) OR id IN (SELECT id FROM moved))`,
    });
  }

  createTable(table: TableName, shape: TableShape): Sql[] {
    const settings = shape.churn ? new Sql(`WITH (${CHURN_SETTINGS[shape.churn]})`) : NOTHING;
    const { text } = this.columnDefinitions(shape);
    // Checking these for each row would add a twentieth to the cost of a job.
    const defined = new Sql(table === 'jobs' || table === 'history' ? text.replaceAll(' NOT NULL', '') : text);
    const definition = sql`${defined}, PRIMARY KEY (${new Sql(shape.primaryKey)})`;
    return [
      sql`CREATE TABLE IF NOT EXISTS ${this.tables[table]} (${definition}) ${settings}`,
      ...this.createIndexes(table, shape),
    ];
  }

  *hasTable(table: TableName): Operation<boolean> {
    const { schema, prefix } = this.naming;
    const inSchema = schema === undefined ? sql`current_schema()` : schema;
    return (
      (yield* select(
        sql`SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = ${inSchema} AND tablename = ${prefix + table}`,
      )).length > 0
    );
  }

  *whileMigrating(migrate: () => Operation): Operation {
    const { schema } = this.naming;
    yield BEGIN;
    yield* execute(sql`SELECT pg_advisory_xact_lock(${keyOf('queuety migrations')})`);
    // `IF NOT EXISTS` would need the right to create schemas even where this one exists.
    if (
      schema !== undefined &&
      (yield* select(sql`SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = ${schema}`)).length === 0
    ) {
      yield* execute(sql`CREATE SCHEMA ${this.quote(schema)}`);
    }
    yield* migrate();
  }

  /** `kept` selects the result of each job, and may read `moved` and `counted`. */
  private *complete(total: number, { deleted, kept }: { deleted: Sql; kept: Sql }): Operation<number[] | 'all'> {
    const [moved] = yield* select<{ ids: string | null }>(sql`
      WITH moved AS (
        DELETE FROM ${this.tables.jobs} ${deleted}
      ), counted AS (
        SELECT count(*) = ${total} AS whole FROM moved
      ), kept AS (
        INSERT INTO ${this.tables.history} (${KEPT_COLUMNS}, ${ENDING_COLUMNS}, result)
        SELECT ${KEPT_COLUMNS}, ${statusCode('completed')}, ${this.now}, ${kept}
      ) SELECT CASE WHEN NOT whole THEN ARRAY(SELECT id FROM moved) END AS ids FROM counted`);
    return moved!.ids === null ? 'all' : numbersOf(moved!.ids);
  }

  private insert(table: TableName, rows: readonly Row[]): Sql {
    const { shared, varying } = this.insertedColumns(table, rows);
    const kept = (value: Value) => (typeof value === 'number' ? variable(value) : value);
    const values = join([...Object.values(shared).map(kept), ...varying.map(given)]);
    const into = sql`INSERT INTO ${this.tables[table]} (${columns([...Object.keys(shared), ...varying])})`;
    if (rows.length === 1) return sql`${into} VALUES (${values})`;
    const source =
      varying.length > 0 ? unnest(rows, varying, variableNumbers) : sql`generate_series(1, ${variable(rows.length)})`;
    return sql`${into} SELECT ${values} FROM ${source}`;
  }
}
