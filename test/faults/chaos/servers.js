import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, closeSync, existsSync, mkdirSync, openSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DataSource } from 'typeorm';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const START_WAIT_MS = 60_000;

function findProgram(name) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
  const folders = [
    ...process.env.PATH.split(delimiter),
    '/usr/sbin',
    ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
  ];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`Cannot find ${name}. Install its server and put it on PATH, or choose another --engine.`);
  return path;
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Neither server will run as root. */
function unprivilegedUser() {
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
}

const RECIPES = {
  postgres(data, port) {
    const initdb = findProgram('initdb');
    return {
      url: `postgres://postgres@127.0.0.1:${port}/postgres`,
      install: [initdb, '-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'],
      serve: [join(dirname(initdb), 'postgres'), '-D', data, '-h', '127.0.0.1', '-p', port, '-k', '', '-N', 300],
      // SIGQUIT also stops the server's children, and leaves the next start to recover from the log.
      signals: { stop: 'SIGINT', crash: 'SIGQUIT' },
    };
  },
  mariadb(data, port) {
    const place = ['--no-defaults', `--datadir=${data}`, `--tmpdir=${dirname(data)}`];
    return {
      url: `mariadb://root@127.0.0.1:${port}/test`,
      install: [findProgram('mariadb-install-db'), ...place, '--auth-root-authentication-method=normal'],
      serve: [
        findProgram('mariadbd'),
        ...place,
        '--bind-address=127.0.0.1',
        `--port=${port}`,
        `--socket=${join(data, 'socket')}`,
        '--max-connections=300',
      ],
      signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
    };
  },
};

/** A database server of the run's own, with its files in `folder`. */
export class Server {
  #recipe;
  #place;
  #log;
  #running;

  static async install(engine, folder) {
    const server = new Server();
    const home = join(folder, 'server');
    const user = unprivilegedUser();
    mkdirSync(home);
    chmodSync(folder, 0o711);
    if (user.uid) chownSync(home, user.uid, user.gid);
    server.#recipe = RECIPES[engine](join(home, 'data'), await freePort());
    server.#place = { cwd: home, ...user };
    server.#log = join(folder, 'server.log');
    server.url = server.#recipe.url;
    const [code] = await server.#run(server.#recipe.install).exited;
    if (code !== 0) throw new Error(`Could not set up ${engine}. See ${server.#log}.`);
    return server;
  }

  /** Resolves once it answers. */
  async start() {
    const { child } = (this.#running = this.#run(this.#recipe.serve));
    const options = { type: new URL(this.url).protocol.slice(0, -1), url: this.url };
    for (const end = Date.now() + START_WAIT_MS; child.exitCode === null && Date.now() < end; await sleep(100)) {
      const probe = await new DataSource(options).initialize().catch(() => undefined);
      if (probe) return probe.destroy();
    }
    throw new Error(`The database server did not start. See ${this.#log}.`);
  }

  /** `how` is `'stop'` or `'crash'`. */
  async end(how) {
    this.#running?.child.kill(this.#recipe.signals[how]);
    await this.#running?.exited;
  }

  #run([program, ...args]) {
    const log = openSync(this.#log, 'a');
    const child = spawn(program, args.map(String), { ...this.#place, stdio: ['ignore', log, log] });
    closeSync(log);
    return { child, exited: once(child, 'exit') };
  }
}
