import { Logger } from '@nestjs/common';
import type { Supplier } from '../handlers/providers.js';
import type { Registry } from '../handlers/registry.js';
import type { Defaults } from '../handlers/settings.js';
import type { StoredBackoff } from '../job/backoff.js';
import type { JobEvents } from '../job/events.js';
import type { ContextCarrier, Middleware } from '../job/job-context.js';
import type { Telemetry } from '../job/telemetry.js';
import type { Retention } from '../store/housekeeping.js';
import type { TickPlanner } from '../store/operations/schedules.js';
import type { Store } from '../store/store.js';

export const logger = new Logger('Queuety');

export interface JobSettings extends Defaults {
  backoff: StoredBackoff;
  timeoutMs: number | false;
  maxPayloadBytes: number;
  retention: Retention;
  context?: ContextCarrier;
}

/** What all of one app's workers share. */
export interface WorkerParts {
  store: Store;
  registry: Registry;
  events: JobEvents;
  telemetry: Telemetry;
  settings: JobSettings;
  middleware: Supplier<Middleware>[];
  scheduler: { declared(): string[]; plan: TickPlanner };
  /** The app, for the static dispatches of its jobs. */
  app: object;
  /** Resolves once the dispatches that are under way have been stored. */
  dispatchesSent(): Promise<void>;
}
