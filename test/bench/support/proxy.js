import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A TCP proxy on loopback in front of a database. It adds `delayMs` to each round trip, and shows what each client
 * sends to a listener made by `observe()`.
 */
export async function startProxy(databaseUrl, { delayMs = 0, observe } = {}) {
  const url = new URL(databaseUrl);
  const host = url.hostname;
  const port = Number(url.port) || (url.protocol.startsWith('postgres') ? 5432 : 3306);
  const sockets = new Set();
  const later = delayMs > 0 ? (action) => setTimeout(action, delayMs) : (action) => action();

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host, port, noDelay: true });
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on('error', () => socket.destroy());
      socket.on('close', () => sockets.delete(socket));
    }
    if (observe) client.on('data', observe());
    client.pipe(upstream);
    client.on('close', () => upstream.destroy());
    // The whole delay is on the reply: timers tick in milliseconds, so two short ones would be less exact.
    upstream.on('data', (chunk) => later(() => client.write(chunk)));
    upstream.on('close', () => later(() => client.end()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  url.host = `127.0.0.1:${server.address().port}`;
  return {
    url: url.href,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
