import { AsyncLocalStorage } from 'node:async_hooks';
import type { EntityManager } from 'typeorm';

// Shared through global keys, so that the ESM and CommonJS builds agree.
const AMBIENT = Symbol.for('queuety.ambient');

interface Ambient {
  /** The transaction of the `job.commit()` callback that is running. */
  commit: AsyncLocalStorage<EntityManager>;
  /** The `QueuetyService` of each running app. */
  apps: Set<object>;
  /** The app whose job is running. Only entered while there are several. */
  app: AsyncLocalStorage<object>;
  /** A `QueuetyFake` that is newer than every running app. */
  fake?: object;
}

/** What a dispatch can know without being told. */
export const ambient = ((globalThis as { [AMBIENT]?: Ambient })[AMBIENT] ??= {
  commit: new AsyncLocalStorage(),
  apps: new Set(),
  app: new AsyncLocalStorage(),
});

export const FAKE = Symbol.for('queuety.fake');

/** An app whose service is a `QueuetyFake` needs no database, and starts no worker. */
export function isFake(service: object): boolean {
  return FAKE in service;
}
