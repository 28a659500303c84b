import type { BatchCallback, Class } from '../handlers/handler.js';
import { parseName } from '../job/input.js';
import type { Batch } from '../job/job.js';
import { encode } from '../job/payload.js';
import type { CallbackName } from '../store/operations/batches.js';
import { Draft } from './draft.js';
import type { JobRequest } from './job-request.js';
import type { BatchSpec, Origin, Outbox } from './outbox.js';
import { asMembers } from './pending-chain.js';

export interface BatchContent extends BatchSpec {
  requests: JobRequest[];
}

/** Jobs whose progress is tracked together. Nothing is stored until it is awaited or `dispatch()` is called. */
export class PendingBatch extends Draft<BatchContent, Batch> {
  /** A name for people to know it by. */
  name(name: string): this {
    return this.change((batch) => (batch.name = parseName(name, 'The name of a batch')));
  }

  /** The queue of the callbacks, and of each member whose item names none. */
  onQueue(name: string): this {
    return this.change((batch) => (batch.queue = parseName(name, 'The queue of a batch')));
  }

  /** A provider to call when all members have completed or, with `allowFailures()`, have ended. */
  onSuccess<Payload>(callback: Class<BatchCallback<Payload>>, payload?: NoInfer<Payload>): this {
    return this.on('onSuccess', callback, payload);
  }

  /** A provider to call when the first member is buried. */
  onFailure<Payload>(callback: Class<BatchCallback<Payload>>, payload?: NoInfer<Payload>): this {
    return this.on('onFailure', callback, payload);
  }

  /** A provider to call when all members have ended, however they did. */
  onFinish<Payload>(callback: Class<BatchCallback<Payload>>, payload?: NoInfer<Payload>): this {
    return this.on('onFinish', callback, payload);
  }

  /** Lets `onSuccess` run even though members were buried or cancelled. */
  allowFailures(): this {
    return this.change((batch) => (batch.allowFailures = true));
  }

  /** Stores all of the jobs or none. */
  dispatch(): Promise<Batch> {
    return this.send();
  }

  /** @internal */
  protected deliver({ requests, ...spec }: BatchContent, outbox: Outbox, origin: Origin): Promise<Batch> {
    return outbox.sendBatch(asMembers(requests, spec.queue, 'a tracked batch'), spec, origin);
  }

  private on(on: CallbackName, type: unknown, payload: unknown): this {
    return this.change((batch, outbox) =>
      batch.callbacks.push({ on, type, payload: encode(payload, outbox.maxPayloadBytes) }),
    );
  }
}
