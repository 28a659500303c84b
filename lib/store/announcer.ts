import { randomUUID } from 'node:crypto';
import type { Database } from './database.js';
import { Wake } from './wake.js';

const MIN_GAP_MS = 20;

/**
 * Carries wake-ups to this process's listeners at once, and to other processes where the engine can. Those are sent
 * after the commit and at a bounded rate, since a notification inside a transaction takes a server-wide lock.
 */
export class Announcer {
  private readonly listeners = new Set<(wake: Wake) => void>();
  private readonly sender = randomUUID();
  private unsent?: Wake;
  private sending?: Promise<void>;
  private gap?: NodeJS.Timeout;
  private remoteListeners = 0;
  private stopListening?: () => void;
  private closed = false;

  constructor(private readonly database: Database) {}

  announce(wake: Wake): void {
    if (wake.concernsWorkers || wake.ended) this.tell(wake);
    if (!wake.concernsWorkers || !this.database.notify || this.closed) return;
    this.unsent = (this.unsent ?? new Wake()).merge(wake);
    if (!this.sending && !this.gap) this.send();
  }

  /** With `remote`, other processes are heard too, which takes a connection. Gives a function that ends it. */
  subscribe(listener: (wake: Wake) => void, { remote }: { remote: boolean }): () => void {
    this.listeners.add(listener);
    if (remote && this.remoteListeners++ === 0)
      this.stopListening = this.database.listen?.((message) => this.hear(message));
    return () => {
      if (this.listeners.delete(listener) && remote && --this.remoteListeners === 0) this.stopListening?.();
    };
  }

  /** Sends what is left, so that a short-lived producer's last jobs start promptly. */
  async close(): Promise<void> {
    this.closed = true;
    await this.sending;
    clearTimeout(this.gap);
    if (this.unsent) this.send();
    await this.sending;
  }

  private tell(wake: Wake): void {
    for (const listener of this.listeners) listener(wake);
  }

  private hear(message: string | null): void {
    if (message === null) this.tell(Object.assign(new Wake(), { survey: true, limits: true, stop: true }));
    else if (!message.startsWith(this.sender)) this.tell(Wake.fromMessage(message.slice(this.sender.length)));
  }

  private send(): void {
    const message = this.sender + this.unsent!.toMessage();
    this.unsent = undefined;
    const sent = () => {
      this.sending = undefined;
      if (this.closed) return;
      this.gap = setTimeout(() => {
        this.gap = undefined;
        if (this.unsent) this.send();
      }, MIN_GAP_MS).unref();
    };
    // A lost wake-up costs one poll interval.
    this.sending = this.database.notify!(message).then(sent, sent);
  }
}
