import Table from 'cli-table3';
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

/** With no borders and one line a row, so that grep and awk work on it. */
export function table<Row>(rows: readonly Row[], columns: Column<Row>[]): string {
  const layout = new Table({ ...PLAIN, colAligns: columns.map(([, , align]) => align ?? 'left') });
  // Each column is one tall cell, since the library's layout takes quadratic time in the number of rows.
  layout.push(
    columns.map(([heading, cell]) =>
      [heading.toUpperCase(), ...rows.map((row) => printable(String(cell(row) ?? '-')))].join('\n'),
    ),
  );
  return layout
    .toString()
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n');
}
