const LONG = { runs: 1, deadlineSeconds: 900 };

const rate = (target) => ({ key: 'rate', label: 'jobs/s', target });
const storeRate = (target) => ({ key: 'storeRate', label: 'jobs stored/s', target });
const megabyteRate = (target) => ({ key: 'megabyteRate', label: 'MB/s', target });
const ofPlainDrain = (atLeast) => rate({ row: 'drain-10', atLeast });

/** The cost of a job counts as flat if the larger case keeps 80% of the smaller one's speed. */
const flatFrom = (row) => ({ row, atLeast: 0.8 });

/** A drain under one of the conditions of `workloads/conditions.js`, to reach `share` of the plain drain's speed. */
function under(name, title, share, params, rest) {
  return { ...drain(name, title, params), figures: [ofPlainDrain(share)], ...rest };
}

function drain(name, title, params) {
  return { name, title, workload: 'wide#drainUnder', params: { concurrency: 10, ...params } };
}

function fleet(name, title, workers, target) {
  return { name, title, workload: 'fleet#fleet', params: { concurrency: 10, workers }, figures: [rate(target)] };
}

export const WIDE_ROWS = [
  under('stale-statistics', 'Stale statistics', 0.8, { condition: 'staleStatistics' }),
  under('finished-1m', '1,000,000 finished jobs', 0.8, { condition: 'finished' }, LONG),
  under('delayed-1m', '1,000,000 delayed jobs', 0.8, { condition: 'delayed' }, LONG),
  under('backlog-1m', 'The first tenth of a backlog of 1,000,000', 0.8, { condition: 'backlog' }, LONG),
  under('paused-ahead', '100,000 paused jobs ahead', 0.8, { condition: 'pausedAhead' }),
  under('limited-ahead', '100,000 rate-limited jobs ahead', 0.8, { condition: 'limitedAhead' }),
  under('unknown-ahead', '100,000 jobs for an unknown handler ahead', 0.8, { condition: 'unknownAhead' }),

  under('many-queues', '50 queues and 200 handlers, mixed priorities', 0.5, { condition: 'manyQueues' }),
  under('job-classes', 'Job classes', 0.5, { condition: 'jobClasses' }),
  under('middleware', 'One middleware', 0.5, { condition: 'middleware' }),
  under('foreign', 'Dispatched by a process that lacks the handler', 0.5, { condition: 'foreign' }),
  under('foreign-config', 'The same, for a handler with its own queue and priority', 0.5, {
    condition: 'foreign',
    config: { queue: 'emails', priority: 2 },
  }),
  under('old-snapshot', 'An old snapshot held open', 0.5, { condition: 'oldSnapshot' }),
  under('results', 'Handlers that return a result', 0.5, { condition: 'results' }),

  under('unique', 'Unique jobs', 0.3, { condition: 'unique' }),
  under('failing', '10% of attempts failing', 0.3, { condition: 'failing' }),
  {
    ...drain('tracked-10k', 'A tracked batch of 10,000', { condition: 'trackedBatch' }),
    jobs: 10_000,
    figures: [rate(), storeRate()],
  },
  {
    ...drain('tracked-100k', 'A tracked batch of 100,000', { condition: 'trackedBatch' }),
    figures: [ofPlainDrain(0.3), rate(flatFrom('tracked-10k')), storeRate(flatFrom('tracked-10k'))],
  },

  under('groups-1k', 'Jobs in 1,000 concurrency groups', 0.1, { condition: 'groups', groups: 1000 }),
  under('groups-100k', 'Jobs in 100,000 concurrency groups', 0.1, { condition: 'groups', groups: 100_000 }),
  under('rate-limit', 'A rate limit that does not bind', 0.1, { condition: 'rateLimit' }),
  under('chains-of-10', 'Chains of 10', 0.1, { condition: 'chains', length: 10 }),
  {
    ...drain('chain-1k', 'One chain of 1,000', { condition: 'chains' }),
    jobs: 1000,
    figures: [rate(), storeRate()],
  },
  {
    ...drain('chain-10k', 'One chain of 10,000', { condition: 'chains' }),
    ...LONG,
    jobs: 10_000,
    figures: [rate(flatFrom('chain-1k')), storeRate(flatFrom('chain-1k'))],
  },

  fleet('workers-1', 'One worker process, while producers dispatch', 1),
  fleet('workers-4', 'Four worker processes, while producers dispatch', 4, { row: 'workers-1', atLeast: 1 }),

  {
    ...drain('payload-10kb', '10 KB payloads', { condition: 'largePayloads', bytes: 10 * 1024 }),
    jobs: 20_000,
    figures: [rate(), megabyteRate()],
  },
  {
    ...drain('payload-1mb', '1 MB payloads', { condition: 'largePayloads', bytes: 2 ** 20 }),
    jobs: 200,
    figures: [rate(), megabyteRate(flatFrom('payload-10kb'))],
  },
];
