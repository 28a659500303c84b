import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { boot } from '../../support/app.js';
import { optionsFor } from '../../support/database.js';
import { problemsIn } from './tour.js';

const LEASE_SECONDS = 2;
const RECOVER = fileURLToPath(new URL('recover.js', import.meta.url));

/**
 * Runs a job that blocks the event loop past its lease, in an app that connects with `typeorm`. Meanwhile another process
 * connects straight to the server and looks for lost jobs, so only the watchdog's own connection can keep this one.
 */
export async function expectWatchdogToConnect(tables, typeorm) {
  const direct = { typeorm: { ...optionsFor(tables.url), schema: typeorm.schema }, tablePrefix: tables.tablePrefix };
  const block = () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1.5 * LEASE_SECONDS * 1000);
    return { recovered: execFileSync(process.execPath, [RECOVER, JSON.stringify(direct)], { encoding: 'utf8' }) };
  };
  const { queuety, logs } = await boot({
    tables,
    typeorm,
    handlers: { block },
    options: { worker: { lease: LEASE_SECONDS } },
  });

  const id = await queuety.dispatch('block').maxAttempts(1);

  expect(await queuety.result(id, { timeout: 45 })).toEqual({ recovered: '0' });
  expect(problemsIn(logs)).toEqual([]);
}
