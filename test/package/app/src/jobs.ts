import { execFileSync } from 'node:child_process';
import { Inject, Injectable } from '@nestjs/common';
import { Dispatchable, type Handler, type JobContext, QueuetyHandler, QueuetyJob } from 'nestjs-queuety';

export const LEASE_SECONDS = 2;

declare module 'nestjs-queuety' {
  interface QueuetyJobs {
    greet: { name: string };
  }
}

@Injectable()
export class Greeter {
  greet(name: string): string {
    return `Hello, ${name}`;
  }
}

@QueuetyHandler('greet', { backoff: [0.05], concurrencyLimit: 1 })
export class GreetHandler implements Handler<{ name: string }> {
  constructor(private readonly greeter: Greeter) {}

  handle({ name }: { name: string }, job: JobContext): string {
    if (job.attempt === 1) throw new Error('Not yet');
    return this.greeter.greet(name);
  }
}

@QueuetyJob('shout')
export class ShoutJob extends Dispatchable {
  @Inject() private readonly greeter!: Greeter;

  constructor(readonly name: string) {
    super();
  }

  handle(job: JobContext): Promise<string> {
    return job.commit(() => this.greeter.greet(this.name).toUpperCase());
  }
}

/** Blocks the event loop for longer than the lease, and meanwhile has another process look for lost jobs. */
@QueuetyJob('block')
export class BlockJob extends Dispatchable {
  tries = 1;

  handle(): string {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1.5 * LEASE_SECONDS * 1000);
    return execFileSync(process.execPath, [process.argv[1], 'recover'], { encoding: 'utf8' }).trim();
  }
}
