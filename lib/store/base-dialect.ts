import { chunks } from '../job/collections.js';
import { type ColumnType, type Naming, TABLE_NAMES, type TableName, type TableShape } from './dialect.js';
import { ZERO_BY_DEFAULT } from './rows.js';
import { findRuns } from './runs.js';
import { MAX_ROWS } from './scope.js';
import { list, NOTHING, type Row, splitColumns, type SplitColumns, Sql, sql, type Value } from './sql.js';

/** The standard SQL that a dialect starts from. */
export abstract class BaseDialect {
  readonly tables: Record<TableName, Sql>;
  abstract readonly now: Sql;
  readonly forUpdate: Sql = sql`FOR UPDATE`;
  readonly skipLocked: Sql = sql`FOR UPDATE SKIP LOCKED`;
  protected abstract readonly columnTypes: Record<ColumnType, string>;

  constructor(
    protected readonly naming: Naming,
    private readonly quoteMark: string,
  ) {
    const schema = naming.schema === undefined ? NOTHING : sql`${this.quote(naming.schema)}.`;
    const tables = TABLE_NAMES.map((name) => [name, sql`${schema}${this.quote(naming.prefix + name)}`] as const);
    this.tables = Object.fromEntries(tables) as Record<TableName, Sql>;
  }

  abstract via(table: TableName, index?: string): Sql;

  seek(column: Sql, value: Sql | number): Sql {
    return sql`${column} = ${value}`;
  }

  inLane(lane: Sql, fromId: Sql): Sql {
    return sql`line = ${lane} AND place = 0 AND id >= ${fromId}`;
  }

  name(text: string): Sql {
    return sql`${text}`;
  }

  among(values: readonly Value[]): Sql {
    return sql`IN ${list(values)}`;
  }

  byIds(ids: readonly Value[]): Sql[] {
    const { runs, singles } = findRuns(
      ids,
      (first, next, offset) => typeof first === 'number' && next === first + offset,
    );
    // InnoDB locks the row after a range too. Ending one short makes that a row of ours.
    const ranges = runs.map((run) => sql`id BETWEEN ${run[0]!} AND ${run.at(-2)!}`);
    const rest = chunks([...singles, ...runs.map((run) => run.at(-1)!)], MAX_ROWS);
    return [...ranges, ...rest.map((some) => sql`id ${this.among(some)}`)];
  }

  deleteFrom(table: TableName, where: Sql): Sql {
    return sql`DELETE FROM ${this.tables[table]} WHERE ${where}`;
  }

  distinctLanes(): Sql {
    const firstWhere = (where: Sql) =>
      sql`(SELECT line FROM ${this.via('jobs', 'line')} WHERE ${where} ORDER BY line LIMIT 1)`;
    return sql`
      WITH RECURSIVE found (last) AS (
        SELECT ${firstWhere(sql`line > 0`)}
        UNION ALL SELECT ${firstWhere(sql`line > last`)} FROM found WHERE last IS NOT NULL
      ) SELECT last AS line FROM found WHERE last IS NOT NULL`;
  }

  /** The columns of an insert, without those in which every row has the default. */
  protected insertedColumns(table: TableName, rows: readonly Row[]): SplitColumns {
    return splitColumns(rows, (name, value) => this.isDefault(table, name, value));
  }

  protected isDefault(table: TableName, column: string, value: Value): boolean {
    return value === null || (value === 0 && table === 'jobs' && ZERO_BY_DEFAULT.has(column));
  }

  protected quote(identifier: string): Sql {
    const mark = this.quoteMark;
    return new Sql(mark + identifier.replaceAll(mark, mark + mark) + mark);
  }

  protected indexName(table: TableName, index: string): Sql {
    return this.quote(`${this.naming.prefix}${table}_${index}`);
  }

  protected columnDefinitions({ columns }: TableShape): Sql {
    const withType = (definition: string) => definition.replace(/^\w+/, (type) => this.columnTypes[type as ColumnType]);
    return new Sql(
      Object.entries(columns)
        .map(([name, definition]) => `${name} ${withType(definition)}`)
        .join(', '),
    );
  }

  protected createIndexes(table: TableName, { indexes = {} }: TableShape): Sql[] {
    return Object.entries(indexes).map(([name, { on, sparse }]) => {
      const definition = new Sql(`(${on})${sparse ? ` WHERE ${on.split(',')[0]} IS NOT NULL` : ''}`);
      return sql`CREATE INDEX IF NOT EXISTS ${this.indexName(table, name)} ON ${this.tables[table]} ${definition}`;
    });
  }
}
