import {
  type ClaimQuery,
  type ColumnType,
  type Naming,
  TABLE_NAMES,
  type TableName,
  type TableShape,
} from './dialect.js';
import { BEGIN, execute, type Operation, select } from './operation.js';
import { CLAIMED_COLUMNS, type ClaimedRow } from './rows.js';
import { assignments, list, NOTHING, Sql, sql, type Value } from './sql.js';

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

  name(text: string): Sql {
    return sql`${text}`;
  }

  among(values: readonly Value[]): Sql {
    return sql`IN ${list(values)}`;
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

  *claim({ index, where, orderBy, limit, set }: ClaimQuery): Operation<ClaimedRow[]> {
    yield BEGIN;
    const ids = yield* select<{ id: number }>(
      sql`SELECT id FROM ${this.via('jobs', index)} WHERE ${where} ORDER BY ${orderBy} LIMIT ${limit} ${this.skipLocked}`,
    );
    if (ids.length === 0) return [];
    const picked = sql`id IN ${list(ids.map((row) => row.id))}`;
    yield* execute(sql`UPDATE ${this.via('jobs')} SET ${assignments(set)} WHERE ${picked}`);
    return yield* select<ClaimedRow>(sql`SELECT ${CLAIMED_COLUMNS} FROM ${this.via('jobs')} WHERE ${picked}`);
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
