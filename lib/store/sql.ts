/** Stands in `Sql.text` for each of its parameters. */
const SLOT = '\0';

type Parameter = string | number;

/** A piece of SQL. Numbers are written into the text; strings are kept apart, for each engine to bind or quote. */
export class Sql {
  constructor(
    readonly text: string,
    readonly parameters: readonly Parameter[] = [],
  ) {}

  /** The text, with whatever `fill` gives in place of each parameter. */
  render(fill: (value: Parameter, index: number) => string): string {
    if (this.parameters.length === 0) return this.text;
    const parts = this.text.split(SLOT);
    let text = parts[0]!;
    for (let i = 0; i < this.parameters.length; i++) text += fill(this.parameters[i]!, i) + parts[i + 1]!;
    return text;
  }
}

export type Value = number | string | null | Sql;
export type Row = Record<string, Value>;

export const NOTHING = new Sql('');

function whole(value: number): number {
  if (Number.isSafeInteger(value)) return value;
  throw new RangeError(`Only whole numbers are stored, but got ${value}.`);
}

function textOf(value: Value, parameters: Parameter[]): string {
  if (typeof value === 'number') return String(whole(value));
  if (value === null) return 'NULL';
  if (typeof value === 'string') {
    parameters.push(value);
    return SLOT;
  }
  for (const parameter of value.parameters) parameters.push(parameter);
  return value.text;
}

export function sql(template: TemplateStringsArray, ...values: Value[]): Sql {
  const parameters: Parameter[] = [];
  let text = template[0]!;
  for (let i = 0; i < values.length; i++) text += textOf(values[i]!, parameters) + template[i + 1]!;
  return new Sql(text, parameters);
}

export function join(values: Iterable<Value>, separator = ','): Sql {
  const parameters: Parameter[] = [];
  const texts: string[] = [];
  for (const value of values) texts.push(textOf(value, parameters));
  return new Sql(texts.join(separator), parameters);
}

/** A number that is kept apart as strings are, so that a statement has the same text each time and can keep its plan. */
export function variable(value: number): Sql {
  return new Sql(SLOT, [whole(value)]);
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

export interface SplitColumns {
  shared: Row;
  varying: string[];
}

/** Splits the columns of a bulk write into those that all rows share, which are sent once, and the rest. */
export function splitColumns(rows: readonly Row[], isLeftOut?: (name: string, value: Value) => boolean): SplitColumns {
  const [names, values] = [Object.keys(rows[0]!), Object.values(rows[0]!)];
  const varies = values.map(() => false);
  for (let i = 1; i < rows.length; i++) {
    // The rows have the same keys in the same order, and this form of loop is several times faster than lookups by name.
    const row = rows[i]!;
    let index = 0;
    for (const name in row) if (row[name] !== values[index++]) varies[index - 1] = true;
  }
  const split: SplitColumns = { shared: {}, varying: [] };
  names.forEach((name, index) => {
    if (varies[index]) split.varying.push(name);
    else if (!isLeftOut?.(name, values[index]!)) split.shared[name] = values[index]!;
  });
  return split;
}
