import type { EntityManager } from 'typeorm';
import { QueuetyError } from '../job/errors.js';
import type { Origin, Outbox } from './outbox.js';

/** A dispatch that is still taking options. Bad input is kept until it is sent, so that every failure is a rejection. */
export abstract class Draft<Content, Result> implements PromiseLike<Result> {
  #outbox: Outbox;
  #state?: { content: Content; origin: Origin };
  #failure?: unknown;
  #sent?: Promise<Result>;

  /** @internal */
  constructor(outbox: Outbox, begin: () => Content) {
    this.#outbox = outbox;
    try {
      this.#state = { content: begin(), origin: outbox.origin() };
    } catch (error) {
      this.#failure = error;
    }
  }

  /** Joins the transaction of `manager`: nothing is stored unless that commits. `null` stays out of an ambient one. */
  using(manager: EntityManager | null): this {
    return this.change((_, outbox) => (this.#state!.origin.transaction = outbox.transactionOf(manager)));
  }

  then<A = Result, B = never>(
    onFulfilled?: ((value: Result) => A | PromiseLike<A>) | null,
    onRejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.outcome().then(onFulfilled, onRejected);
  }

  /** @internal */
  protected abstract deliver(content: Content, outbox: Outbox, origin: Origin): Promise<Result>;

  /** @internal */
  protected outcome(): Promise<Result> {
    return this.send();
  }

  /** @internal */
  protected change(apply: (content: Content, outbox: Outbox) => unknown): this {
    if (this.#sent)
      throw new QueuetyError(
        'This dispatch has already been sent. Set its options in the same statement, before any await.',
      );
    try {
      if (this.#state) apply(this.#state.content, this.#outbox);
    } catch (error) {
      [this.#state, this.#failure] = [undefined, error];
    }
    return this;
  }

  /** @internal */
  protected send(): Promise<Result> {
    return (this.#sent ??= this.#deliver());
  }

  async #deliver(): Promise<Result> {
    const state = this.#state;
    if (!state) throw this.#failure;
    this.#state = undefined;
    return await this.deliver(state.content, this.#outbox, state.origin);
  }
}

const NEXT_MICROTASK = Promise.resolve();

/** A draft that is sent, awaited or not, as soon as the calling code yields. */
export abstract class SelfSendingDraft<Content, Result> extends Draft<Content, Result> implements Promise<Result> {
  readonly #outcome = NEXT_MICROTASK.then(() => this.send());

  get [Symbol.toStringTag](): string {
    return 'Promise';
  }

  catch<B = never>(onRejected?: ((reason: unknown) => B | PromiseLike<B>) | null): Promise<Result | B> {
    return this.#outcome.catch(onRejected);
  }

  finally(onFinally?: (() => void) | null): Promise<Result> {
    return this.#outcome.finally(onFinally);
  }

  /** @internal */
  protected override outcome(): Promise<Result> {
    return this.#outcome;
  }
}
