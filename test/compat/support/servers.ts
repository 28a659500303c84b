import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';

// What stands between an app and its database in these tests. Each is a process, since some tests block this one.

const cleanups = [];

afterAll(async () => {
  for (const cleanUp of cleanups.reverse()) await cleanUp();
});

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'queuety-compat-'));
  // PgBouncer will not run as root, and then reads its files as another user.
  if (process.getuid() === 0) chmodSync(folder, 0o755);
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function start(command, args, readyLine) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(command, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = new Promise((resolve) => child.on('close', resolve));
  cleanups.push(() => child.kill() && closed);
  return new Promise((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (text) => (log += text).includes(readyLine) && resolve());
    child.on('error', (error) => reject(new Error(`These tests need ${command}. Install it. ${error.message}`)));
    closed.then(() => reject(new Error(`${command} has exited. ${log}`)));
  });
}

/** A self-signed certificate for 127.0.0.1, which the server and the client both show and both trust. */
export function createCertificate() {
  const folder = newFolder();
  const files = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=app -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', files.cert, '-keyout', files.key], { stdio: 'pipe' });
  chmodSync(files.key, 0o644);
  const cert = readFileSync(files.cert, 'utf8');
  return { files, ssl: { ca: cert, cert, key: readFileSync(files.key, 'utf8') } };
}

/** TypeORM's options for the database at `url` through PgBouncer in transaction mode, which wants `password`. */
export async function startPgBouncer(url, certificate?) {
  const [server, folder, port] = [new URL(url), newFolder(), await freePort()];
  const target = {
    host: server.hostname,
    port: server.port || 5432,
    dbname: server.pathname.slice(1),
    user: decodeURIComponent(server.username),
    password: decodeURIComponent(server.password),
  };
  const connection = Object.entries(target)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}='${String(value).replaceAll("'", "''")}'`);
  const settings = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'scram-sha-256',
    auth_file: join(folder, 'users'),
    pool_mode: 'transaction',
    // Few connections, used in turn and wiped after each transaction, so that nothing can lean on a session.
    default_pool_size: 3,
    server_round_robin: 1,
    server_reset_query_always: 1,
    ...(process.getuid() === 0 && { user: 'nobody' }),
    ...(certificate && {
      client_tls_sslmode: 'verify-ca',
      client_tls_ca_file: certificate.files.cert,
      client_tls_cert_file: certificate.files.cert,
      client_tls_key_file: certificate.files.key,
    }),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}`);
  writeFileSync(settings.auth_file, '"app" "secret"\n');
  writeFileSync(
    join(folder, 'ini'),
    ['[databases]', `app = ${connection.join(' ')}`, '[pgbouncer]', ...lines].join('\n'),
  );
  await start('pgbouncer', [join(folder, 'ini')], 'process up');
  return { url: undefined, host: '127.0.0.1', port, database: 'app', username: 'app', password: 'secret' };
}

/** TypeORM's options for the MySQL database at `url` through a port that takes only TLS with a client certificate. */
export async function startMysqlTls(url, { files }) {
  const port = await freePort();
  const script = fileURLToPath(new URL('mysql-tls.js', import.meta.url));
  await start(process.execPath, [script, url, String(port), files.cert, files.key], 'listening');
  return { url: Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href };
}
