/** Stands in `Sql.text` for each of its strings. */
const SLOT = '\0';

/** A piece of SQL. Numbers are written into the text; strings are kept apart, for each engine to bind or quote. */
export class Sql {
  constructor(
    readonly text: string,
    readonly strings: readonly string[] = [],
  ) {}

  /** The text, with whatever `fill` gives in place of each string. */
  render(fill: (value: string, index: number) => string): string {
    if (this.strings.length === 0) return this.text;
    const parts = this.text.split(SLOT);
    let text = parts[0]!;
    for (let i = 0; i < this.strings.length; i++) text += fill(this.strings[i]!, i) + parts[i + 1]!;
    return text;
  }
}

export type Value = number | string | null | Sql;
export type Row = Record<string, Value>;

export const NOTHING = new Sql('');

function textOf(value: Value, strings: string[]): string {
  if (typeof value === 'number') {
    if (!Number.isSafeInteger(value)) throw new RangeError(`Only whole numbers are stored, but got ${value}.`);
    return String(value);
  }
  if (value === null) return 'NULL';
  if (typeof value === 'string') {
    strings.push(value);
    return SLOT;
  }
  for (const string of value.strings) strings.push(string);
  return value.text;
}

export function sql(template: TemplateStringsArray, ...values: Value[]): Sql {
  const strings: string[] = [];
  let text = template[0]!;
  for (let i = 0; i < values.length; i++) text += textOf(values[i]!, strings) + template[i + 1]!;
  return new Sql(text, strings);
}

export function join(values: Iterable<Value>, separator = ','): Sql {
  const strings: string[] = [];
  const texts: string[] = [];
  for (const value of values) texts.push(textOf(value, strings));
  return new Sql(texts.join(separator), strings);
}

/** The right side of `IN`. An empty list matches nothing. */
export function list(values: Iterable<Value>): Sql {
  const joined = join(values);
  return sql`(${joined.text ? joined : null})`;
}

/** Column names. Never give it a user's text. */
export function columns(names: readonly string[]): Sql {
  return new Sql(names.join(', '));
}

export function assignments(row: Row): Sql {
  return join(Object.entries(row).map(([name, value]) => sql`${new Sql(name)} = ${value}`));
}

/** All of the conditions that are set. */
export function allOf(...conditions: (Sql | false | undefined)[]): Sql {
  return join([sql`1 = 1`, ...conditions.filter((condition) => condition instanceof Sql)], ' AND ');
}

/** Splits the columns of a bulk write into those that all rows share, which are sent once, and the rest. */
export function splitColumns(rows: readonly Row[]): { shared: Row; varying: string[] } {
  const first = Object.entries(rows[0]!);
  const values = first.map(([, value]) => value);
  const varies = values.map(() => false);
  for (const row of rows) {
    // The rows have the same keys in the same order, and this form of loop is several times faster than lookups by name.
    let index = 0;
    for (const name in row) if (row[name] !== values[index++]) varies[index - 1] = true;
  }
  const shared = Object.fromEntries(first.filter((_, index) => !varies[index]));
  const varying = first.filter((_, index) => varies[index]).map(([name]) => name);
  return { shared, varying };
}

/** As `splitColumns`, without the columns that are null in every row, which is what a column defaults to. */
export function insertedColumns(rows: readonly Row[]): { shared: Row; varying: string[] } {
  const { shared, varying } = splitColumns(rows);
  return { shared: Object.fromEntries(Object.entries(shared).filter(([, value]) => value !== null)), varying };
}
