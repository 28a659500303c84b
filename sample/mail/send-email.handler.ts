import { type Handler, QueuetyHandler } from 'nestjs-queuety';
import { type Email, Mailer } from './mailer.js';

@QueuetyHandler('send_email', { queue: 'emails', maxAttempts: 5, backoff: ['1s', '1m', '10m'] })
export class SendEmailHandler implements Handler<Email> {
  constructor(private readonly mailer: Mailer) {}

  async handle(email: Email): Promise<void> {
    await this.mailer.send(email);
  }
}
