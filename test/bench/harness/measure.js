import { join } from 'node:path';
import { Child } from '../support/child.js';
import { startProxy } from '../support/proxy.js';
import { SYSTEMS } from '../systems/index.js';
import { withFreshDatabase } from './databases.js';

/** One measurement: a row's workload on one system, in a fresh process, on fresh tables, within a deadline. */
export function measure({ engine, row, system, run }, options) {
  const { storage = engine, maxJobs = Infinity } = SYSTEMS[system];
  const profiled = options.profileDir && system === 'queuety';
  const steadySeconds = row.group === 'steady' ? options.minutes * 60 : 0;

  return withFreshDatabase(storage, async (database) => {
    const proxy = row.distanceMs ? await startProxy(database.url, { delayMs: row.distanceMs }) : undefined;
    try {
      const context = {
        ...row.params,
        system,
        database: { ...database, url: proxy?.url ?? database.url },
        jobs: options.jobs ?? Math.min(row.jobs, maxJobs),
        minutes: options.minutes,
        profile: profiled ? join(options.profileDir, `${engine}-${row.name}-${run}.cpuprofile`) : undefined,
      };
      return await runInChild(row.workload, context, options.deadlineSeconds ?? row.deadlineSeconds + steadySeconds);
    } finally {
      proxy?.close();
    }
  });
}

async function runInChild(workload, context, deadlineSeconds) {
  const child = new Child({ ownGroup: true });
  const kill = () => child.kill();
  process.once('exit', kill);

  const deadline = Promise.withResolvers();
  const timer = setTimeout(
    () => deadline.reject(new Error(`No result within ${deadlineSeconds} s: it hung, or needs a longer --deadline.`)),
    deadlineSeconds * 1000,
  );
  try {
    return await Promise.race([child.call(workload, context), deadline.promise]);
  } finally {
    clearTimeout(timer);
    process.off('exit', kill);
    await child.kill();
  }
}
