import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Milliseconds on a clock that all the processes of a machine share. */
export const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** The seconds that `action` takes, starting from a collected heap. Writes a CPU profile of it if one was asked for. */
export async function timed({ profile }, action) {
  globalThis.gc();
  const saveProfile = profile && (await startProfile(profile));
  const startMs = nowMs();
  await action();
  const seconds = (nowMs() - startMs) / 1000;
  if (saveProfile) await saveProfile();
  return seconds;
}

export async function until(condition, intervalMs = 1) {
  while (!(await condition())) await sleep(intervalMs);
}

async function startProfile(file) {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  return async () => {
    const { profile } = await session.post('Profiler.stop');
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(profile));
  };
}
