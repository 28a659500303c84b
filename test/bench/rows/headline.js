const postgres = ['graphile-worker', 'pg-boss', 'bullmq-postgres', 'bullmq-redis'];
const sqlite = ['plainjob'];

const rate = (target) => ({ key: 'rate', label: 'jobs/s', target });
const timesBestPeer = (atLeast) => rate({ bestPeer: true, atLeast });

const latency = {
  workload: 'latency#latency',
  peers: { postgres },
  figures: [
    { key: 'medianMs', label: 'median ms', lowerIsBetter: true, target: { bestPeer: true, atMost: { postgres: 1 } } },
    { key: 'p95Ms', label: 'p95 ms' },
  ],
};

export const HEADLINE_ROWS = [
  {
    name: 'drain-10',
    title: 'Drain empty jobs, concurrency 10',
    workload: 'drain#drain',
    params: { concurrency: 10 },
    peers: { postgres, sqlite, mysql: ['skip-locked'] },
    figures: [timesBestPeer({ postgres: 3, sqlite: 15, mysql: 20 })],
  },
  {
    name: 'drain-100',
    title: 'Drain empty jobs, concurrency 100',
    workload: 'drain#drain',
    params: { concurrency: 100 },
    peers: { postgres, sqlite },
    figures: [timesBestPeer({ postgres: 3 })],
  },
  {
    name: 'drain-10ms',
    title: 'Drain 10 ms jobs, concurrency 200',
    workload: 'drain#drain',
    params: { concurrency: 200, workMs: 10 },
    peers: { postgres, sqlite },
    figures: [rate({ limit: 20_000, atLeast: { postgres: 0.9 } })],
  },
  {
    name: 'dispatch-64',
    title: 'Dispatch from 64 callers',
    workload: 'dispatch#dispatch',
    params: { callers: 64 },
    peers: { postgres, sqlite, mysql: ['insert-each'] },
    figures: [
      timesBestPeer({ postgres: 15, sqlite: 5, mysql: 5 }),
      { ...rate({ system: 'bullmq-redis', atLeast: 1 }), engines: ['postgres'] },
    ],
  },
  {
    name: 'dispatch-1',
    title: 'Dispatch one at a time',
    workload: 'dispatch#dispatch',
    params: { callers: 1 },
    peers: { postgres, sqlite, mysql: ['insert-each'] },
    figures: [timesBestPeer({ postgres: 1.2 })],
  },
  {
    name: 'batch',
    title: 'Dispatch in batches of 5,000',
    workload: 'dispatch#batch',
    peers: { postgres, sqlite },
    figures: [timesBestPeer({ postgres: 2.5, sqlite: 1 })],
  },
  {
    ...latency,
    name: 'latency',
    title: 'Dispatch to start when idle, in one process',
    params: { concurrency: 10 },
  },
  {
    ...latency,
    name: 'latency-across',
    title: 'Dispatch to start when idle, across two processes',
    params: { concurrency: 10, twoProcesses: true },
  },
];
