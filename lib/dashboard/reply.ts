import { createHash } from 'node:crypto';
import { SCRIPT } from './assets/script.js';
import { STYLES } from './assets/styles.js';
import type { Html } from './view/html.js';

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const hashOf = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    `script-src ${hashOf(SCRIPT)}`,
    `style-src ${hashOf(STYLES)}`,
    'img-src data:',
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'Cache-Control': 'no-store',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  // Lets the script tell our answers from a guard's or a proxy's.
  'X-Queuety': '1',
};

export function textReply(status: number, body: string): Reply {
  return { status, headers: { ...HEADERS, 'Content-Type': 'text/plain; charset=utf-8' }, body };
}

export function htmlReply(status: number, body: Html): Reply {
  return { status, headers: { ...HEADERS, 'Content-Type': 'text/html; charset=utf-8' }, body: body.markup };
}
