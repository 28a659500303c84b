const LONG = { runs: 1, deadlineSeconds: 900 };

const eachWithin100Ms = [{ each: true, label: 'ms', target: { atMost: 100 } }];
const rss = { key: 'rssMb', label: 'RSS, MB' };

function idle(name, title, queues) {
  const figures = [
    { key: 'queryRate', label: 'queries/s', target: { atMost: 3 } },
    { key: 'settingRate', label: '`PRAGMA busy_timeout`/s', engines: ['sqlite'] },
  ];
  return { name, title, workload: 'idle#idle', params: { queues }, figures, runs: 1 };
}

export const OPERATION_ROWS = [
  {
    ...LONG,
    name: 'reads',
    title: 'The read API with 1,000,000 finished and 100,000 live jobs',
    workload: 'reads#reads',
    figures: eachWithin100Ms,
  },
  {
    ...LONG,
    name: 'dashboard',
    title: 'The dashboard with 1,000,000 finished and 100,000 live jobs',
    workload: 'dashboard#dashboard',
    figures: eachWithin100Ms,
  },
  {
    ...LONG,
    name: 'memory-flat',
    title: "A worker's memory over 1,000,000 jobs",
    workload: 'memory#growth',
    jobs: 1_000_000,
    figures: [
      { key: 'heapGrowthMb', label: 'heap growth, MB', target: { atMost: 5 } },
      { key: 'rssGrowthMb', label: 'RSS growth, MB', target: { atMost: 30 } },
      rss,
    ],
  },
  {
    name: 'memory-1mb',
    title: "A worker's peak memory with 1 MB payloads",
    workload: 'memory#peak',
    params: { bytes: 2 ** 20 },
    jobs: 500,
    figures: [{ key: 'aboveBareMb', label: 'MB above a Nest app with TypeORM', target: { atMost: 150 } }, rss],
  },
  idle('idle-1', 'An idle worker with one queue', 1),
  idle('idle-200', 'An idle worker with 200 queues', 200),
  {
    name: 'boot',
    title: 'Boot of an app whose tables exist',
    workload: 'boot#boot',
    runs: 1,
    figures: [
      { key: 'addedMs', label: 'ms added', target: { atMost: 100 } },
      { key: 'importMs', label: 'ms of that to load the package' },
    ],
  },
];

export const STEADY_ROW = {
  name: 'steady',
  title: 'Dispatch and work at full speed, keeping 30 s of history',
  workload: 'steady#steady',
  params: { concurrency: 10 },
  runs: 1,
  figures: [
    { key: 'rate', label: 'jobs/s' },
    { key: 'kept', label: "last quarter's speed over the first's", target: { atLeast: 0.8 } },
  ],
};
