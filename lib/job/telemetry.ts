import type { JobContext } from './job-context.js';

export type TraceHeaders = Record<string, string>;

export interface Tracer {
  /** Runs `send` in a span, and gives it the headers to store with the jobs. */
  dispatch<T>(jobs: readonly { handler: string }[], send: (headers: TraceHeaders) => Promise<T>): Promise<T>;
  /** Runs `run` in a span that is linked to the job's dispatch. Gives what `run` does, and a function that ends the span. */
  attempt<T>(job: JobContext, headers: TraceHeaders | undefined, run: (end: (error?: Error) => void) => T): T;
}

export interface EndedAttempt {
  handler: string;
  queue: string;
  outcome: 'completed' | 'failed' | 'released' | 'stopped' | 'lost';
  runMs: number;
  waitMs: number;
}

/** Each part is set only where the app uses the library behind it. */
export interface Telemetry {
  tracer?: Tracer;
  observe?: (attempt: EndedAttempt) => void;
}
