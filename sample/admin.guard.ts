import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type CanActivate, type ExecutionContext, Injectable, UnauthorizedException } from '@nestjs/common';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Lets in the user `admin` with the password in ADMIN_PASSWORD, and nobody while that is not set. */
@Injectable()
export class AdminGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const password = process.env.ADMIN_PASSWORD;
    if (!password) throw new UnauthorizedException('Set ADMIN_PASSWORD to use the dashboard');
    const http = context.switchToHttp();
    const given = http.getRequest<IncomingMessage>().headers.authorization ?? '';
    const expected = `Basic ${Buffer.from(`admin:${password}`).toString('base64')}`;
    if (timingSafeEqual(digest(given), digest(expected))) return true;
    http.getResponse<ServerResponse>().setHeader('WWW-Authenticate', 'Basic realm="Queuety"');
    throw new UnauthorizedException();
  }
}
