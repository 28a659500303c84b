import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP proxy on loopback in front of a database server, which can fail as networks do. */
export class FaultyProxy {
  #server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => this.#accept(client));
  #links = new Set();
  #target;
  #isCut = false;
  #trap;

  static async start(databaseUrl) {
    const proxy = new FaultyProxy();
    const url = new URL(databaseUrl);
    proxy.#target = {
      host: url.hostname,
      port: Number(url.port) || (url.protocol.startsWith('postgres') ? 5432 : 3306),
    };
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = Object.assign(url, { host: `127.0.0.1:${proxy.#server.address().port}` }).href;
    return proxy;
  }

  /** Closes every connection, and each new one until `restore()`. */
  cut() {
    this.#isCut = true;
    for (const link of this.#links) link.close();
  }

  restore() {
    this.#isCut = false;
  }

  /** From now on nothing passes on the open connections, not even their closing. New ones work. */
  swallow() {
    for (const link of this.#links) link.swallow();
  }

  /**
   * Calls `act(connection)` just before passing on the first reply that `matches({ request, replies })`: the last thing that its
   * connection sent, and all that it has been sent since this call. Resolves afterwards.
   * `act` may `swallow()` the connection, or set `lastWords` to close it with those bytes in the reply's packet.
   */
  beforeReply(matches, act) {
    return new Promise(
      (resolve) => (this.#trap = { matches, replies: new Map(), spring: (link) => resolve(act(link)) }),
    );
  }

  close() {
    this.#server.close();
    this.cut();
  }

  #accept(client) {
    if (this.#isCut) return void client.destroy();
    const server = connect({ ...this.#target, noDelay: true });
    const close = () => {
      this.#links.delete(link);
      client.destroy();
      server.destroy();
    };
    const link = { isSilent: false, request: '', close, lastWords: null, swallow: () => (link.isSilent = true) };
    this.#links.add(link);
    client.on('data', (chunk) => {
      link.request = chunk;
      if (!link.isSilent) server.write(chunk);
    });
    server.on('data', (chunk) => {
      this.#inspect(link, chunk);
      if (link.isSilent || !client.writable) return;
      if (link.lastWords) client.end(Buffer.concat([chunk, link.lastWords]), close);
      else client.write(chunk);
    });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      from.on('end', () => link.isSilent || to.end(close));
      from.on('error', () => link.isSilent || close());
    }
  }

  #inspect(link, reply) {
    const trap = this.#trap;
    if (!trap) return;
    const replies = `${trap.replies.get(link) ?? ''}${reply}`;
    trap.replies.set(link, replies);
    if (!trap.matches({ request: String(link.request), replies })) return;
    this.#trap = undefined;
    trap.spring(link);
  }
}
