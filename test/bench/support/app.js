import { bootNest } from './nest.js';
import { QueuetyHandler, QueuetyModule, QueuetyService, QueuetyWorker } from '../../../dist/esm/index.js';

/** Boots a Nest app with Queuety at its defaults, but with the worker left for the caller to start. */
export async function bootApp(database, { options, imports = [], ...rest } = {}) {
  const queuetyModule = QueuetyModule.forRoot({ worker: false, ...options });
  const app = await bootNest(database, { ...rest, imports: [queuetyModule, ...imports] });
  return { app, queuety: app.get(QueuetyService), worker: app.get(QueuetyWorker) };
}

/** A decorated handler class, for `providers`. */
export function handler(name, handle, config) {
  class BenchHandler {
    handle(payload, job) {
      return handle(payload, job);
    }
  }
  QueuetyHandler(name, config)(BenchHandler);
  return BenchHandler;
}
