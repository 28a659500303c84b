import { ROWS } from '../rows/index.js';

/** What to measure: one entry for each engine and row, with a result to fill for each system. */
export function plan(options) {
  const chosen = options.only ?? ROWS.filter((row) => row.group === options.group).map((row) => row.name);

  return options.engines.flatMap((engine) => {
    const rows = ROWS.filter((row) => row.engines.includes(engine));
    const references = rows
      .filter((row) => chosen.includes(row.name))
      .flatMap((row) => row.figures.map((figure) => figure.target?.row));

    return rows
      .filter((row) => chosen.includes(row.name) || references.includes(row.name))
      .map((row) => {
        const peers = chosen.includes(row.name) ? (row.peers[engine] ?? []) : [];
        const results = ['queuety', ...peers]
          .filter((system) => options.systems.includes(system))
          .map((system) => ({ system, runs: [] }));
        return { engine, row, results };
      })
      .filter((entry) => entry.results.length > 0);
  });
}
