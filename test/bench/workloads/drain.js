import { setTimeout as sleep } from 'node:timers/promises';
import { timed } from '../support/clock.js';
import { inBatches, payload } from '../support/jobs.js';
import { analyze } from '../support/tables.js';
import { expectCount, Tally } from '../support/tally.js';
import { openSystem } from '../systems/index.js';

/** Times a backlog from the worker's start until the last completion is committed. */
export async function drain(context) {
  const { database, jobs, workMs } = context;
  const tally = new Tally(jobs);
  const empty = ({ n }) => tally.record(n);
  const slow = ({ n }) => sleep(workMs).then(() => tally.record(n));
  const system = await openSystem(context, workMs ? slow : empty);

  await inBatches(jobs, (numbers) => system.batch(numbers.map(payload)));
  await analyze(database);

  const seconds = await timed(context, async () => {
    await system.start();
    await tally.reached;
    await system.settle(jobs);
  });

  tally.verify();
  expectCount('unfinished', await system.waiting(), 0);
  if (system.completed) expectCount('completed', await system.completed(), jobs);
  return { rate: jobs / seconds, jobs };
}
