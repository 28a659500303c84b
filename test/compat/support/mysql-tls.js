// Puts TLS in front of a MySQL server that may have none: node mysql-tls.js <url> <port> <certificate> <key>
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';

const [url, port, certFile, keyFile] = process.argv.slice(2);
const [cert, key] = [readFileSync(certFile), readFileSync(keyFile)];
const HEADER_BYTES = 4;
const SEQUENCE = 3;
const CLIENT_SSL = 0x800;
const [OK, ERROR] = [0x00, 0xff];

async function read(socket, length) {
  for (;;) {
    const bytes = socket.read(length);
    if (bytes) return bytes;
    await once(socket, 'readable');
  }
}

async function readPacket(socket) {
  const header = await read(socket, HEADER_BYTES);
  return Buffer.concat([header, await read(socket, header.readUIntLE(0, 3))]);
}

async function secure(socket) {
  const server = createTlsServer({ cert, key, ca: cert, requestCert: true, rejectUnauthorized: true });
  server.emit('connection', socket);
  return (await once(server, 'secureConnection'))[0];
}

/** The client's request for TLS is a packet that the server never sees, so their numbers differ by one until login ends. */
function renumber(packet, step) {
  packet[SEQUENCE] += step;
  return packet;
}

async function relay(plain, server) {
  const greeting = await readPacket(server);
  // The capabilities follow the version's terminator, the connection id, 8 bytes of salt and a filler.
  const capabilities = greeting.indexOf(0, HEADER_BYTES) + 14;
  greeting.writeUInt16LE(greeting.readUInt16LE(capabilities) | CLIENT_SSL, capabilities);
  plain.write(greeting);
  if (!((await readPacket(plain)).readUInt16LE(HEADER_BYTES) & CLIENT_SSL)) return plain.destroy();

  const client = (await secure(plain)).on('error', () => plain.destroy());
  const login = await readPacket(client);
  login.writeUInt16LE(login.readUInt16LE(HEADER_BYTES) & ~CLIENT_SSL, HEADER_BYTES);
  server.write(renumber(login, -1));

  let step = -1;
  client.on('data', (bytes) => server.write(renumber(bytes, step)));
  while (step) {
    const reply = await readPacket(server);
    if ([OK, ERROR].includes(reply[HEADER_BYTES])) step = 0;
    client.write(renumber(reply, 1));
  }
  server.pipe(client);
}

createServer({ noDelay: true }, (client) => {
  const { hostname, port } = new URL(url);
  const server = connect({ host: hostname, port: port || 3306, noDelay: true });
  const close = () => [client, server].forEach((socket) => socket.destroy());
  for (const socket of [client, server]) socket.on('error', close).on('close', close);
  relay(client, server).catch(close);
}).listen(port, '127.0.0.1', () => console.error('listening'));
