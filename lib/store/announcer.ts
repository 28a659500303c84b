import { randomUUID } from 'node:crypto';
import type { Database, Notify } from './database.js';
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
  /** The id of a job that was stored before, which a new one's cannot be below. */
  private pastId = 0;

  constructor(private readonly database: Database) {}

  /** With `isSent`, other processes have been told by `announceEarly`. */
  announce(wake: Wake, { isSent = false } = {}): void {
    for (const id of wake.lanes.values()) this.pastId = id;
    if (wake.concernsWorkers || wake.ended) this.tell(wake);
    if (isSent || !wake.concernsWorkers || !this.database.notify || this.closed) return;
    this.unsent = (this.unsent ?? new Wake()).merge(wake);
    if (this.isQuiet) this.send();
  }

  /**
   * Tells other processes of jobs whose insert is still on its way, through a `notify` that reaches the server after
   * it. That saves them a round trip's wait. False if it is too soon after the last message.
   */
  announceEarly(lines: readonly (number | null)[], notify: Notify): boolean {
    if (!this.isQuiet || this.closed) return false;
    const wake = new Wake();
    for (const line of lines) wake.addJob(line, this.pastId);
    if (!wake.concernsWorkers) return false;
    this.unsent = wake;
    this.send(notify);
    return true;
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

  private get isQuiet(): boolean {
    return !this.sending && !this.gap;
  }

  private tell(wake: Wake): void {
    for (const listener of this.listeners) listener(wake);
  }

  private hear(message: string | null): void {
    if (message === null) this.tell(Object.assign(new Wake(), { survey: true, limits: true, stop: true }));
    else if (!message.startsWith(this.sender)) this.tell(Wake.fromMessage(message.slice(this.sender.length)));
  }

  private send(notify = this.database.notify!): void {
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
    this.sending = notify(message).then(sent, sent);
  }
}
