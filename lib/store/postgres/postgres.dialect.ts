import { BaseDialect } from '../base-dialect.js';
import type { ClaimQuery, Completion, Dialect, GateHead, Naming, TableName, TableShape } from '../dialect.js';
import { keyOf } from '../lanes.js';
import { BEGIN, execute, type Operation, select, selectIds } from '../operation.js';
import { type ClaimedRow, KEPT_COLUMNS } from '../rows.js';
import { ENDING_COLUMNS, endingValues } from '../shelves.js';
import { assignments, columns, insertedColumns, join, NOTHING, type Row, Sql, sql, type Value } from '../sql.js';
import { claim } from './postgres-claim.js';

// Stored strings are JSON or checked names, so they never hold these control characters.
const SEPARATOR = '\x1f';
const NULL_MARK = '\x1e';

const MIN_ARRAY = 10;

const CHURN_SETTINGS =
  'autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0';

/** One column of a bulk write as an array. Joining is far cheaper than the driver's quoting of each element. */
function array(values: readonly Value[]): Sql {
  if (!values.some((value) => typeof value === 'string')) return sql`'{${join(values)}}'::int8[]`;
  const joined = (values as (string | null)[]).map((value) => value ?? NULL_MARK).join(SEPARATOR);
  return sql`string_to_array(${joined}, chr(31), chr(30))`;
}

/** The columns `names` of the rows, as a table `v` whose columns are those names with a `v_` in front. */
function unnest(rows: readonly object[], names: readonly string[]): Sql {
  const arrays = names.map(
    (name) => sql`unnest(${array(rows.map((row) => (row as Row)[name] ?? null))}) AS ${given(name)}`,
  );
  return sql`(SELECT ${join(arrays)}) v`;
}

function given(name: string): Sql {
  return new Sql(`v_${name}`);
}

/** Unlike a plain `=`, this can only be joined by an index lookup for each given row, whatever the statistics say. */
const BY_GIVEN_ID = sql`id = ANY (ARRAY[v_id])`;

export class PostgresDialect extends BaseDialect implements Dialect {
  readonly now = sql`(date_part('epoch', statement_timestamp()) * 1000)::int8`;
  protected readonly columnTypes = {
    serial: 'bigserial',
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
    yield* execute(this.insert(table, rows));
  }

  *insertSerial(table: TableName, rows: readonly Row[]): Operation<number[]> {
    return yield* selectIds(sql`${this.insert(table, rows)} RETURNING id`);
  }

  *ensureRows(table: TableName, rows: readonly Row[]): Operation {
    // A false condition still locks the row that is in the way, and writes no new version of it.
    yield* execute(sql`${this.insert(table, rows)} ON CONFLICT (id) DO UPDATE SET id = EXCLUDED.id WHERE false`);
  }

  *updateVarying(
    table: TableName,
    rows: readonly Row[],
    { shared, varying }: { shared: Row; varying: string[] },
  ): Operation {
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

  override claim(query: ClaimQuery): Operation<ClaimedRow[]> {
    return claim(this.tables.jobs, query);
  }

  completeEach(completions: readonly Completion[], unflagged: Sql): Operation<number[] | 'all'> {
    const hasResults = completions.some((completion) => completion.result);
    const source = unnest(completions, hasResults ? ['id', 'claim', 'result'] : ['id', 'claim']);
    return this.complete(sql`USING ${source} WHERE ${BY_GIVEN_ID} AND claim = v_claim AND ${unflagged}`, {
      total: completions.length,
      result: hasResults ? given('result') : null,
      ending: endingValues('completed', sql`(SELECT ${this.now})`),
    });
  }

  completeRun({ from, to }: { from: number; to: number }, owned: Sql): Operation<number[] | 'all'> {
    const total = to - from + 1;
    const ending = endingValues('completed', sql`(SELECT ${this.now})`, {
      from,
      to,
      holds: sql`(SELECT count(*) = ${total} FROM moved)`,
    });
    return this.complete(sql`WHERE id BETWEEN ${from} AND ${to} AND ${owned}`, { total, result: null, ending });
  }

  createTable(table: TableName, shape: TableShape): Sql[] {
    // Room for a second version of each row on its page keeps a claim from touching any index.
    const fill = shape.churn === 'updated' ? 'fillfactor = 45, ' : '';
    const settings = shape.churn ? new Sql(`WITH (${fill}${CHURN_SETTINGS})`) : NOTHING;
    const definition = sql`${this.columnDefinitions(shape)}, PRIMARY KEY (${new Sql(shape.primaryKey)})`;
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

  private *complete(
    owned: Sql,
    { total, result, ending }: { total: number; result: Value; ending: Sql },
  ): Operation<number[] | 'all'> {
    const [moved] = yield* select<{ count: number; ids: string | null }>(sql`
      WITH moved AS (
        DELETE FROM ${this.tables.jobs} ${owned} RETURNING ${KEPT_COLUMNS}, ${result}::text AS result
      ), kept AS (
        INSERT INTO ${this.tables.history} (${KEPT_COLUMNS}, result, ${ENDING_COLUMNS}) SELECT ${KEPT_COLUMNS}, result, ${ending} FROM moved
      ) SELECT count(*), CASE WHEN count(*) < ${total} THEN (SELECT string_agg(id::text, ',') FROM moved) END AS ids FROM moved`);
    return moved!.count === total ? 'all' : (moved!.ids?.split(',').map(Number) ?? []);
  }

  private insert(table: TableName, rows: readonly Row[]): Sql {
    const { shared, varying } = insertedColumns(rows);
    const once = (value: Value) => (value instanceof Sql && rows.length > MIN_ARRAY ? sql`(SELECT ${value})` : value);
    const values = join([...Object.values(shared).map(once), ...varying.map(given)]);
    const into = sql`INSERT INTO ${this.tables[table]} (${columns([...Object.keys(shared), ...varying])})`;
    if (rows.length === 1) return sql`${into} VALUES (${values})`;
    return sql`${into} SELECT ${values} FROM ${varying.length > 0 ? unnest(rows, varying) : sql`generate_series(1, ${rows.length})`}`;
  }
}
