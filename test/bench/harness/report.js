import { markdownTable, number } from './format.js';
import { judge, medianOf } from './verdict.js';

const TITLES = { postgres: 'PostgreSQL', mysql: 'MariaDB or MySQL', sqlite: 'SQLite (WAL)' };

/** The results as Markdown: for each engine, the rows with peers, the rows without, and then any failures. */
export function report(entries) {
  const hasPeers = (entry) => entry.results.some(({ system }) => system !== 'queuety');

  return [...Map.groupBy(entries, (entry) => entry.engine)]
    .flatMap(([engine, own]) => [
      `## ${TITLES[engine]}`,
      ...[...Map.groupBy(own, hasPeers).values()].map((section) => table(section, entries)),
      ...own.flatMap(timelines),
      ...own.flatMap(failures),
    ])
    .join('\n\n');
}

function table(section, entries) {
  const systems = [...new Set(section.flatMap((entry) => entry.results.map(({ system }) => system)))];
  const lines = section.flatMap((entry) =>
    figuresOf(entry).map((figure, index) => [
      index === 0 ? `\`${entry.row.name}\` ${entry.row.title}` : '',
      figure.label,
      ...systems.map((system) => cell(entry, system, figure.key)),
      ...judge(entry, figure, entries),
    ]),
  );
  return markdownTable(['Row', 'Median of', ...systems, 'Against', 'Ratio', 'Target', 'Result'], lines);
}

/** A figure with `each` stands for every figure that the workload reported. */
function figuresOf({ engine, row, results }) {
  return row.figures
    .filter((figure) => figure.engines?.includes(engine) ?? true)
    .flatMap((figure) => {
      const [run] = results[0].runs;
      if (!figure.each || !run) return [figure];
      return Object.keys(run).map((key) => ({ ...figure, key, label: `${key}, ${figure.label}` }));
    });
}

function cell(entry, system, key) {
  if (entry.results.some((result) => result.system === system && result.error)) return '**failed**';
  const value = medianOf(entry, system, key);
  return value === undefined ? '' : number(value);
}

function timelines({ results }) {
  return results
    .flatMap(({ runs }) => runs)
    .filter((run) => run.timeline)
    .map(({ timeline }) => {
      const lines = timeline.map((sample) => Object.values(sample).map(number));
      return markdownTable(Object.keys(timeline[0]), lines);
    });
}

function failures({ row, results }) {
  return results
    .filter(({ error }) => error)
    .map(({ system, error }) => `\`${row.name}\` failed on ${system}: ${error.split('\n')[0]}`);
}
