import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Resolves to the first truthy value that `read` gives. */
export async function until(read, { timeoutMs = 20_000 } = {}) {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(10)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${read}`);
}

/** Resolves to the job once it has the status. */
export function untilStatus(queuety, id, status, options) {
  return until(async () => {
    const job = await queuety.find(id);
    return job?.status === status && job;
  }, options);
}

/** A promise that the test resolves, to hold a handler open. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** Rejects with the signal's reason when it fires, as a well-behaved handler does. */
export function aborted(signal) {
  return new Promise((_, reject) =>
    signal.aborted ? reject(signal.reason) : signal.addEventListener('abort', () => reject(signal.reason)),
  );
}
