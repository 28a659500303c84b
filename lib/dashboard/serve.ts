import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { QueuetyError } from '../job/errors.js';
import { parseWhole } from '../job/input.js';
import type { Runtime } from '../runtime.js';
import { textReply } from './reply.js';
import { respond } from './respond.js';

const ADDRESS = '127.0.0.1';

/** Any other name may be one that another site has pointed at this machine. Any port is fine, as a tunnel changes it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Serves the dashboard with no guard, to this machine only. Port 0 takes a free one. */
export async function serveDashboard(
  runtime: Runtime,
  { port, readOnly = false }: { port: number; readOnly?: boolean },
): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer(({ method = 'GET', url = '/', headers }, response) => {
    const route = url.split('?')[0]!.split('/').filter(Boolean);
    const replying = LOOPBACK_HOST.test(headers.host ?? '')
      ? respond({ method, url, headers, route }, { runtime, readOnly })
      : Promise.resolve(textReply(403, `This dashboard answers only as ${ADDRESS} or localhost.`));
    void replying.then((reply) => response.writeHead(reply.status, reply.headers).end(reply.body));
  });

  server.listen(parseWhole(port, 'The port', [0, 65_535]), ADDRESS);
  await once(server, 'listening').catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'EADDRINUSE' ? 'it is in use' : cause.message;
    throw new QueuetyError(`The dashboard cannot listen on port ${port}: ${reason}. Choose another port.`, { cause });
  });

  return {
    url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
