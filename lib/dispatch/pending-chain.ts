import type { ChainCallback, Class } from '../handlers/handler.js';
import { QueuetyError } from '../job/errors.js';
import { parseName, refuse } from '../job/input.js';
import { Draft } from './draft.js';
import type { JobRequest } from './job-request.js';
import type { Origin, Outbox } from './outbox.js';

export interface ChainContent {
  requests: JobRequest[];
  queue?: string;
  onBuried?: unknown;
}

/** Puts the jobs on the builder's queue unless they name their own, and refuses unique ones. */
export function asMembers(requests: JobRequest[], queue: string | undefined, whole: string): JobRequest[] {
  for (const { told, handler } of requests) {
    if (told.unique)
      throw new QueuetyError(
        `'${handler}' cannot be unique inside ${whole}, which needs a job of its own for each item. Remove unique.`,
      );
    told.queue ??= queue;
  }
  return requests;
}

/** Jobs that run one after another. Nothing is stored until it is awaited or `dispatch()` is called. */
export class PendingChain<Args extends unknown[] = []> extends Draft<ChainContent, number> {
  #lead?: (requests: JobRequest[], args: Args, outbox: Outbox) => JobRequest[];
  #args = [] as unknown as Args;

  /** The queue of each job whose item names none. */
  onQueue(name: string): this {
    return this.change((chain) => (chain.queue = parseName(name, 'The queue of a chain')));
  }

  /** A provider to tell when a job of the chain is buried. The jobs after it stay pending. */
  catch(callback: Class<ChainCallback>): this {
    return this.change(
      (chain) => (chain.onBuried = callback ?? refuse('The catch() of a chain', 'a provider class', callback)),
    );
  }

  /** Stores all of the jobs or none, and gives the first one's id. */
  dispatch(...args: Args | []): Promise<number> {
    this.#args = args as Args;
    return this.send();
  }

  /** @internal */
  ledBy<Next extends unknown[]>(
    lead: (requests: JobRequest[], args: Next, outbox: Outbox) => JobRequest[],
  ): PendingChain<Next> {
    const chain = this as unknown as PendingChain<Next>;
    chain.#lead = lead;
    return chain;
  }

  /** @internal */
  protected deliver({ requests, queue, onBuried }: ChainContent, outbox: Outbox, origin: Origin): Promise<number> {
    const all = this.#lead?.(requests, this.#args, outbox) ?? requests;
    if (all.length === 0) throw new QueuetyError('A chain needs at least one job.');
    const waiting = all.slice(1).find(({ told }) => told.after?.length);
    if (waiting)
      throw new QueuetyError(
        `'${waiting.handler}' waits for the job before it in its chain, so it cannot have after. Put that on the first job.`,
      );
    return outbox.sendChain(asMembers(all, queue, 'a chain'), onBuried, origin);
  }
}
