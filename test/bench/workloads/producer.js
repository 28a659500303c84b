import { nowMs } from '../support/clock.js';
import { fromCallers, payload } from '../support/jobs.js';
import { openSystem } from '../systems/index.js';

let system;

/** Makes this process one that only dispatches. */
export async function open(context) {
  system = await openSystem(context);
}

export async function sendStamped(n) {
  await system.dispatch({ ...payload(n), sentAtMs: nowMs() });
}

export async function sendRange(from, to) {
  await fromCallers({ callers: 64, from, to }, (n) => system.dispatch(payload(n)));
}
