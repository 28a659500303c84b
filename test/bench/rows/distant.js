import { HEADLINE_ROWS } from './headline.js';

const NAMES = ['drain-10', 'dispatch-64', 'dispatch-1', 'batch', 'latency-across'];

/** Headline rows again, with 2 ms added to every round trip. They are compared to the peers, but have no target. */
export const DISTANT_ROWS = HEADLINE_ROWS.filter((row) => NAMES.includes(row.name)).map((row) => ({
  ...row,
  name: `distant-${row.name}`,
  title: `${row.title}, database 2 ms away`,
  engines: ['postgres', 'mysql'],
  distanceMs: 2,
  peers: { ...row.peers, postgres: row.peers.postgres.filter((name) => name !== 'bullmq-redis') },
  figures: [{ ...row.figures[0], target: { bestPeer: true } }],
}));
