import { median } from '../support/statistics.js';
import { SYSTEMS } from '../systems/index.js';
import { number } from './format.js';

/** The median of one figure over a system's runs; undefined if it was not run or failed. */
export function medianOf(entry, system, key) {
  const result = entry?.results.find((candidate) => candidate.system === system);
  return result?.runs.length > 0 && !result.error ? median(result.runs.map((run) => run[key])) : undefined;
}

/** Compares Queuety's figure to its target, and gives the report's cells: reference, ratio, target and verdict. */
export function judge(entry, figure, entries) {
  const target = figure.target ?? {};
  const value = medianOf(entry, 'queuety', figure.key);
  const reference = referenceOf(entry, figure, entries);
  const compared = reference ? value / reference.value : value;
  const known = Number.isFinite(compared);
  const cells = [
    reference?.value === undefined ? '' : `${reference.name}: ${number(reference.value)}`,
    reference && known ? `${number(compared)}x` : '',
  ];

  const atLeast = target.atLeast?.[entry.engine] ?? target.atLeast;
  const atMost = target.atMost?.[entry.engine] ?? target.atMost;
  const bound = [atLeast, atMost].find((candidate) => typeof candidate === 'number');
  if (bound === undefined) return [...cells, '', ''];

  const met = bound === atLeast ? compared >= bound : compared <= bound;
  const wording = `${bound === atLeast ? '≥' : '≤'} ${number(bound)}${reference ? 'x' : ''}`;
  if (!known) return [...cells, wording, 'not measured'];
  return [...cells, wording, met ? 'met' : '**missed**'];
}

function referenceOf(entry, { key, target = {}, lowerIsBetter }, entries) {
  if (target.limit) return { name: 'the limit', value: target.limit };
  if (target.system) return { name: target.system, value: medianOf(entry, target.system, key) };
  if (target.row) {
    const other = entries.find(({ engine, row }) => engine === entry.engine && row.name === target.row);
    return { name: target.row, value: medianOf(other, 'queuety', key) };
  }
  if (!target.bestPeer) return undefined;

  const peers = (entry.row.peers[entry.engine] ?? [])
    .filter((name) => !SYSTEMS[name].storage)
    .map((name) => ({ name, value: medianOf(entry, name, key) }));
  // Without one of the peers, the best of the rest may not be the best.
  if (peers.some(({ value }) => value === undefined)) return {};
  return peers.sort((a, b) => (lowerIsBetter ? a.value - b.value : b.value - a.value))[0] ?? {};
}
