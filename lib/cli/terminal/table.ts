import Table from 'cli-table3';
import { chunks } from '../../job/collections.js';
import { printable } from '../../job/error-record.js';

export type Cell = string | number | null | undefined;

/** A heading and how to fill the column. Figures are set flush right. */
export type Column<Row> = [heading: string, cell: (row: Row) => Cell, align?: 'right'];

const EDGES =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const PLAIN = {
  chars: { ...Object.fromEntries(EDGES.split(' ').map((edge) => [edge, ''])), middle: '  ' },
  style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
};

/** The library's layout takes quadratic time, so a long table is drawn as short ones with the same widths. */
const ROWS_AT_ONCE = 60;

/** With no borders and one line a row, so that grep and awk work on it. */
export function table<Row>(rows: readonly Row[], columns: Column<Row>[]): string {
  const cells = [
    columns.map(([heading]) => heading.toUpperCase()),
    ...rows.map((row) => columns.map(([, cell]) => printable(String(cell(row) ?? '-')))),
  ];
  const colAligns = columns.map(([, , align]) => align ?? 'left');
  const colWidths = columns.map((_, index) => Math.max(1, ...cells.map((row) => widthOf(row[index]!))));
  const parts = chunks(cells, ROWS_AT_ONCE).map((some) => {
    const part = new Table({ ...PLAIN, colAligns, colWidths });
    part.push(...some);
    return part.toString();
  });
  return parts.flatMap((part) => part.split('\n').map((line) => line.trimEnd())).join('\n');
}

/** In terminal columns, of which a character outside ASCII may take two or none. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const measure = new Table(PLAIN);
  measure.push([text]);
  // Drawing fills in the widths. The table's own `width` only counts characters.
  measure.toString();
  return measure.options.colWidths[0]!;
}
