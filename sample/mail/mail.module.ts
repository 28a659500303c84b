import { Module } from '@nestjs/common';
import { Mailer } from './mailer.js';
import { SendEmailHandler } from './send-email.handler.js';

@Module({ providers: [Mailer, SendEmailHandler] })
export class MailModule {}
