import { peakRate, peakUse } from '../support/measures.js';
import { handlers, LIMITS, TICK_MS } from './workload.js';

// Each check takes the evidence of a run, and gives a `summary` and a list of `violations`.

/** How long after its handler has ended an outcome may still be unwritten. */
const UNWRITTEN_MS = 3_000;
/** How long after a fault its process may still be running into it. */
const AFTERMATH_MS = 1_500;
/** The faults that can take a job from a worker. Any other can only fail a `commit` or stop a handler. */
const TAKES_JOBS = new Set(['kill', 'long freeze', 'long cut']);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

export function tally(names) {
  return [...groupBy(names, String)].map(([name, all]) => `${name} ${all.length}`).join(', ') || 'none';
}

/** The faults that reached a run's process between its start and the writing of its outcome. */
function faultsDuring(run, faults) {
  const outages = faults.filter(({ process }) => !process || process === run.by);
  // An outage puts the write off, and so leaves it open to the next fault.
  let until = run.end ? run.end.at + UNWRITTEN_MS : Infinity;
  return outages
    .toSorted((a, b) => a.from - b.from)
    .filter(({ from, to }) => {
      if (from > until || to + AFTERMATH_MS < run.at) return false;
      until = Math.max(until, to + UNWRITTEN_MS);
      return true;
    });
}

function nothingIsLost({ wanted, journal, jobs, runs, stats }) {
  const acknowledged = journal.read('acknowledged');
  const stored = new Map(jobs.map((job) => [job.id, job]));
  const ran = new Set(runs.map(({ id }) => id));
  const violations = acknowledged.flatMap(({ id, key }) => {
    if (stored.get(id)?.payload?.key !== key) return `job ${id} (${key}) is not stored`;
    return ran.has(id) ? [] : `job ${id} never ran`;
  });
  if (acknowledged.length !== wanted) violations.push(`${acknowledged.length} of ${wanted} jobs were acknowledged`);
  for (const { id, handler, status } of jobs)
    if (status !== (handler === 'doomed' ? 'buried' : 'completed')) violations.push(`job ${id} ended ${status}`);
  const produced = jobs.filter(({ handler, payload }) => handler in handlers && payload?.key);
  for (const [key, copies] of groupBy(produced, ({ payload }) => payload.key))
    if (copies.length > 1) violations.push(`${key} is stored ${copies.length} times`);
  for (const [status, listed] of groupBy(jobs, ({ status }) => status))
    if (stats[status] !== listed.length)
      violations.push(`stats() counts ${stats[status]} ${status} of ${listed.length}`);
  const refused = journal.read('refused').reduce((sum, { count }) => sum + count, 0);
  return { summary: `${acknowledged.length} acknowledged, ${refused} refused in outages`, violations };
}

function effectsHappenOnce({ jobs, effects }) {
  const written = groupBy(effects, Number);
  const writers = jobs.filter(({ handler }) => handler === 'effect');
  const violations = writers
    .filter(({ id }) => written.get(id)?.length !== 1)
    .map(({ id }) => `job ${id} has ${written.get(id)?.length ?? 0} effects`);
  return { summary: `${effects.length} effects of ${writers.length} jobs`, violations };
}

function onlyOwnersWrite({ jobs, runs }) {
  const completed = jobs.filter(({ status, result }) => status === 'completed' && typeof result === 'number');
  const violations = completed
    .filter(({ attempts, result }) => result !== attempts)
    .map(
      ({ id, attempts, result }) => `job ${id} was completed by attempt ${result}, which had lost it to ${attempts}`,
    );
  const lastAttempts = new Map(completed.map(({ id, attempts }) => [id, attempts]));
  const late = runs.filter(({ id, attempt, end }) => end && !end.error && attempt < lastAttempts.get(id));
  return { summary: `late results from lost attempts: ${late.length}`, violations };
}

function causeOfRepeat(run, faults) {
  if (run.handler === 'flaky' && run.attempt === 1) return 'planned failure';
  const suffered = faultsDuring(run, faults);
  const taking = suffered.find(({ kind }) => TAKES_JOBS.has(kind));
  if (taking) return taking.kind;
  if (run.signal?.reason === 'ShutdownError') return suffered.find(({ kind }) => kind === 'terminate')?.kind;
  const outage = suffered.find(({ kind }) => /cut|server/.test(kind));
  const hasCommitFailed = run.handler === 'effect' && run.end?.error && run.end.error !== 'LeaseLostError';
  // A worker that is told to stop does not outwait an outage to write its outcomes.
  return hasCommitFailed || suffered.some(({ kind }) => kind === 'terminate') ? outage?.kind : undefined;
}

function repeatsAreExplained({ runs, faults }) {
  const repeated = [...groupBy(runs, ({ id }) => id).values()].flatMap((ofJob) =>
    ofJob.sort((a, b) => a.claimedAt - b.claimedAt).slice(0, -1),
  );
  const causes = repeated.map((run) => causeOfRepeat(run, faults));
  const violations = repeated
    .filter((run, index) => !causes[index])
    .map((run) => `job ${run.id} ran again after attempt ${run.attempt} in ${run.by} at ${run.at}`);
  return { summary: tally(causes.map((cause) => cause ?? 'unexplained')), violations };
}

function burialsAreHeard({ jobs, journal }) {
  const heard = new Set(journal.read('failed').map(({ id }) => id));
  const buried = new Set(jobs.filter(({ status }) => status === 'buried').map(({ id }) => id));
  const violations = [
    ...[...buried].filter((id) => !heard.has(id)).map((id) => `failed() never ran for job ${id}`),
    ...[...heard].filter((id) => !buried.has(id)).map((id) => `failed() ran for job ${id}, which is not buried`),
  ];
  return { summary: `${buried.size} burials`, violations };
}

/** A limit counts the attempts that workers own, so a run counts only until a fault may have taken its job. */
function ownedSpan(run, faults) {
  const endsAt = Math.min(run.end?.at ?? Infinity, run.signal?.at ?? Infinity);
  const taking = faults.filter(
    ({ kind, process, to }) =>
      process === run.by && (TAKES_JOBS.has(kind) || kind === 'terminate') && to >= run.claimedAt,
  );
  // A `commit` frees the limit a moment before its handler ends.
  const workedUntil = run.at + run.payload.ms - 2;
  const to = Math.min(endsAt, workedUntil, ...taking.map(({ from }) => from));
  return { from: run.at, to, units: run.payload.limits.costUnits };
}

function limitsAreExact({ runs, faults }) {
  const limited = runs.filter(({ payload }) => payload?.limits);
  const nameOf = ({ payload: { limits } }) =>
    limits.rateLimit
      ? `rate ${limits.rateLimitKey}`
      : limits.costUnits
        ? 'budget'
        : `concurrency ${limits.concurrencyGroup}`;
  const peaks = [...groupBy(limited, nameOf)].sort().map(([name, under]) => {
    const peak = name.startsWith('rate')
      ? peakRate(
          under.map(({ claimedAt }) => claimedAt),
          LIMITS.windowMs,
        )
      : peakUse(under.map((run) => ownedSpan(run, faults)));
    const limit = LIMITS[name.split(' ')[0]];
    return { text: `${name}: ${peak} of ${limit}`, isExact: peak === limit };
  });
  return {
    summary: peaks.map(({ text }) => text).join(', '),
    violations: peaks.filter(({ isExact }) => !isExact).map(({ text }) => text),
  };
}

function ticksFireOnce({ runs, calmAt }) {
  const tickOfJob = new Map(runs.filter(({ handler }) => handler === 'tick').map((run) => [run.id, run.scheduledFor]));
  const ticks = [...tickOfJob.values()].sort((a, b) => a - b);
  const violations = ticks.flatMap((tick, index) =>
    index === 0 || tick - ticks[index - 1] === TICK_MS ? [] : `${tick - ticks[index - 1]} ms between ticks at ${tick}`,
  );
  if (!(ticks.at(-1) > calmAt)) violations.push('the schedule stopped firing');
  return { summary: `${ticks.length} ticks`, violations };
}

function processesSurvive({ journal }) {
  const violations = [...journal.read('died'), ...journal.read('stderr')].map((entry) => JSON.stringify(entry));
  return { summary: `${violations.length} deaths or messages on stderr`, violations };
}

export const CHECKS = {
  'No acknowledged job is lost': nothingIsLost,
  'Each commit has one effect': effectsHappenOnce,
  "Only a job's owner completes it": onlyOwnersWrite,
  'Every repeated run has a cause': repeatsAreExplained,
  'failed() hears of each burial': burialsAreHeard,
  'Limits are reached and not exceeded': limitsAreExact,
  'Each tick makes one job': ticksFireOnce,
  'No process dies by itself': processesSurvive,
};
