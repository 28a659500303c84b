import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE_MS } from './workload.js';

const GAP_MS = [1_000, 2_500];
const BRIEF_MS = [100, 1_000];
const PAST_LEASE_MS = [LEASE_MS + 1_000, LEASE_MS + 2_500];

async function freeze({ process }, ms) {
  process.signal('SIGSTOP');
  await sleep(ms);
  process.signal('SIGCONT');
}

async function cut({ proxy }, ms) {
  proxy.cut();
  await sleep(ms);
  proxy.restore();
}

const restart = (how) => async (server, ms) => {
  await server.end(how);
  await sleep(ms);
  await server.start();
};

/** `on` names the targets. `heal` follows the fault, and is no part of it. */
const PROCESS_FAULTS = [
  { kind: 'kill', on: 'workers', inflict: (member) => member.end('SIGKILL'), heal: (member) => member.boot() },
  { kind: 'terminate', on: 'workers', inflict: (member) => member.end('SIGTERM'), heal: (member) => member.boot() },
  { kind: 'brief freeze', on: 'workers', inflict: freeze, lasts: BRIEF_MS },
  { kind: 'long freeze', on: 'workers', inflict: freeze, lasts: PAST_LEASE_MS },
  { kind: 'long freeze', on: 'workers', inflict: freeze, lasts: PAST_LEASE_MS },
];
const SERVER_FAULTS = [
  { kind: 'brief cut', on: 'workers', inflict: cut, lasts: BRIEF_MS },
  { kind: 'brief cut', on: 'producers', inflict: cut, lasts: BRIEF_MS },
  { kind: 'long cut', on: 'workers', inflict: cut, lasts: PAST_LEASE_MS },
  { kind: 'server restart', on: 'servers', inflict: restart('stop'), lasts: BRIEF_MS },
  { kind: 'server crash', on: 'servers', inflict: restart('crash'), lasts: BRIEF_MS },
];

/**
 * Inflicts every kind of fault in a shuffled order, round after round, until `isDone` and one round at least.
 * Faults on different targets overlap. Gives what was done to which process, and when.
 */
export async function inflictFaults(targets, { random, journal, isDone }) {
  const deck = [...PROCESS_FAULTS, ...(targets.servers.length > 0 ? SERVER_FAULTS : [])];
  const busy = new Map();
  const faults = [];
  const inflictOn = async (target, { kind, inflict, heal }, ms) => {
    const fault = { kind, process: target.process?.name, from: Date.now() };
    journal.record('fault', fault);
    await inflict(target, ms);
    faults.push({ ...fault, to: Date.now() });
    await heal?.(target);
  };
  for (let round = 0; round === 0 || !isDone(); round++) {
    for (const fault of random.shuffled(deck)) {
      await sleep(random.between(...GAP_MS));
      if (round > 0 && isDone()) break;
      const [target] = random.shuffled(targets[fault.on]);
      const ms = fault.lasts && random.between(...fault.lasts);
      // Waiting, where another target might be free, keeps the order of faults and targets the same for a seed.
      await busy.get(target);
      const inflicting = inflictOn(target, fault, ms);
      busy.set(target, inflicting);
      // Its failure is thrown by the next wait for it.
      inflicting.catch(() => undefined);
    }
  }
  await Promise.all(busy.values());
  return faults;
}
