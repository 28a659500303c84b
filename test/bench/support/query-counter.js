import { startProxy } from './proxy.js';

const COM_QUERY = 0x03;
const COM_PING = 0x0e;
const COM_STMT_EXECUTE = 0x17;

/** Each reads the header of the client's next message. Neither can see through TLS. */
const PROTOCOLS = {
  postgres(bytes) {
    // Only the startup message lacks a type byte, and the first byte of its length is zero.
    if (bytes[0] === 0) return { length: bytes.readUInt32BE(0), isQuery: false };
    return { length: 1 + bytes.readUInt32BE(1), isQuery: 'QE'.includes(String.fromCharCode(bytes[0])) };
  },
  mysql(bytes) {
    const isQuery = bytes[3] === 0 && [COM_QUERY, COM_PING, COM_STMT_EXECUTE].includes(bytes[4]);
    return { length: 4 + bytes.readUIntLE(0, 3), isQuery };
  },
};

/**
 * Gives a `database` to connect to, and live `counts` of what is sent to it, on whichever connection. Reading and
 * setting SQLite's `busy_timeout`, which touches no file, is counted apart as `settings`.
 */
export async function countQueries(database) {
  const counts = { queries: 0, settings: 0 };
  if (database.engine === 'sqlite') {
    const verbose = (sql) => counts[/busy_timeout/.test(sql) ? 'settings' : 'queries']++;
    return { counts, database: { ...database, verbose } };
  }

  const observe = () => {
    let unread = Buffer.alloc(0);
    return (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 5) {
        const { length, isQuery } = PROTOCOLS[database.engine](unread);
        if (unread.length < length) return;
        if (isQuery) counts.queries++;
        unread = unread.subarray(length);
      }
    };
  };
  const { url } = await startProxy(database.url, { observe });
  return { counts, database: { ...database, url } };
}
