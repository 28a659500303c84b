import { nowMs, timed } from '../support/clock.js';
import { BATCH_SIZE, fromCallers, inBatches, payload, range } from '../support/jobs.js';
import { expectCount } from '../support/tally.js';
import { openSystem } from '../systems/index.js';

const WARM_UP_JOBS = 256;
const LONGEST_MS = 4000;

/** Callers that each await one dispatch after another, until the jobs or the time run out. No worker runs. */
export async function dispatch(context) {
  const { callers, jobs } = context;
  const system = await openSystem(context);
  const send = (n) => system.dispatch(payload(n));
  await fromCallers({ callers, to: WARM_UP_JOBS }, send);

  let sent;
  const seconds = await timed(context, async () => {
    const endMs = nowMs() + LONGEST_MS;
    sent = await fromCallers({ callers, to: jobs, isOver: () => nowMs() > endMs }, send);
  });

  expectCount('unfinished', await system.waiting(), WARM_UP_JOBS + sent);
  return { rate: sent / seconds, jobs: sent };
}

/** One batch after another. No worker runs. */
export async function batch(context) {
  const { jobs } = context;
  const system = await openSystem(context);
  const store = (numbers) => system.batch(numbers.map(payload));
  await store(range(0, BATCH_SIZE));

  const seconds = await timed(context, () => inBatches(jobs, store));

  expectCount('unfinished', await system.waiting(), BATCH_SIZE + jobs);
  return { rate: jobs / seconds, jobs };
}
