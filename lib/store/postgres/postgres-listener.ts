import { Bell } from '../../job/waiting.js';
import type { Loan } from '../connection-pool.js';
import type { PgClient } from './pg.js';

const RECONNECT_MS = 1_000;

/** Keeps one connection listening to a channel, and opens another when it is lost. */
export class PostgresListener {
  isListening = false;
  private stopped = false;
  private readonly bell = new Bell();

  constructor(
    private readonly acquire: () => Promise<Loan<PgClient>>,
    private readonly channel: string,
    private readonly hear: (message: string | null) => void,
  ) {
    void this.run();
  }

  reconnect(): void {
    this.bell.ring();
  }

  stop(): void {
    this.stopped = true;
    this.bell.ring();
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      // The worker's own queries report an outage.
      const loan = await this.acquire().catch(() => undefined);
      if (loan) await this.listenOn(loan);
      if (!this.stopped) await this.bell.wait(RECONNECT_MS);
    }
  }

  private async listenOn(loan: Loan<PgClient>): Promise<void> {
    const client = loan.connection;
    const listening = () => {
      this.isListening = true;
      this.hear(null);
    };
    client.on('notification', ({ payload }: { payload: string }) => this.hear(payload)).on('error', this.bell.ring);
    if (!this.stopped) {
      client.query(`LISTEN ${this.channel}`).then(listening, this.bell.ring);
      await this.bell.wait(Infinity);
    }
    this.isListening = false;
    client.off('error', this.bell.ring);
    // Released, it would go on listening in the pool.
    loan.destroy();
  }
}
