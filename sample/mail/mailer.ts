import { Injectable, Logger } from '@nestjs/common';

export interface Email {
  to: string;
  subject: string;
}

/** Stands in for an SMTP client. Like a greylisting server, busy.example turns each message away once. */
@Injectable()
export class Mailer {
  private readonly logger = new Logger(Mailer.name);
  private readonly turnedAway = new Set<string>();

  send(email: Email): Promise<void> {
    const message = JSON.stringify(email);
    if (email.to.endsWith('@busy.example') && !this.turnedAway.delete(message)) {
      this.turnedAway.add(message);
      return Promise.reject(new Error('451 The mail server is busy'));
    }
    this.logger.log(`Sent ${message}`);
    return Promise.resolve();
  }
}
