import { Logger } from '@nestjs/common';
import { entry } from './collections.js';
import { errorLine } from './error-record.js';
import type { Job } from './job.js';

export const EVENT_NAMES = ['started', 'completed', 'attemptFailed', 'buried', 'cancelled', 'recovered'] as const;

/** What `@OnQueuetyEvent` can listen to. */
export type QueuetyEventName = (typeof EVENT_NAMES)[number];

/** What an `@OnQueuetyEvent` method receives. All but `started` are sent once the change is committed. */
export interface QueuetyEvent {
  job: Job;
  error?: Error;
  result?: unknown;
  durationMs?: number;
}

type Listener = (event: QueuetyEvent) => unknown;

/** This process's listeners. One that throws or rejects is logged, and harms nothing else. */
export class JobEvents {
  private readonly logger = new Logger('Queuety');
  private readonly listeners = new Map<QueuetyEventName, Listener[]>();

  on(name: QueuetyEventName, listener: Listener): void {
    entry(this.listeners, name, () => []).push(listener);
  }

  isHeard(name: QueuetyEventName): boolean {
    return this.listeners.has(name);
  }

  emit(name: QueuetyEventName, event: QueuetyEvent): void {
    for (const listener of this.listeners.get(name) ?? []) {
      new Promise((resolve) => resolve(listener(event))).catch((error) =>
        this.logger.error(`A listener of '${name}' failed for job ${event.job.id}: ${errorLine(error)}`),
      );
    }
  }
}
