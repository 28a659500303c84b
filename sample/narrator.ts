import { Injectable } from '@nestjs/common';
import { type Job, OnQueuetyEvent, Priority, type QueuetyEvent } from 'nestjs-queuety';

export function narrate(what: string, job: Job, detail = JSON.stringify(job.payload)): void {
  const priority = job.priority >= Priority.High ? 'high' : '';
  console.log(
    `  ${what.padEnd(10)} ${`#${job.id}`.padEnd(4)} ${job.handler.padEnd(12)} ${priority.padEnd(4)} ${detail}`,
  );
}

/** Prints what this process's worker does, for the demo. */
@Injectable()
export class Narrator {
  @OnQueuetyEvent('completed')
  completed({ job }: QueuetyEvent): void {
    narrate('completed', job, job.attempts > 1 ? `on attempt ${job.attempts}` : undefined);
  }

  @OnQueuetyEvent('attemptFailed')
  failed({ job, error }: QueuetyEvent): void {
    narrate('will retry', job, error?.message);
  }
}
