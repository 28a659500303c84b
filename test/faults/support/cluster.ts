import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, test } from '@jest/globals';
import { createTables } from '../../support/database.js';
import { until, untilStatus } from '../../support/waiting.js';
import { startApp } from './app.js';
import { AppProcess } from './app-process.js';
import { Journal } from './journal.js';
import { FaultyProxy } from './proxy.js';

const WORKER_MAIN = new URL('./worker-main.js', import.meta.url);
const PATIENCE = { timeoutMs: 45_000 };

/** One test's processes, proxies and tables, and the journal of what happened in them. */
export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), 'queuety-faults-'));
  readonly journal = new Journal(join(this.folder, 'journal'), 'test');
  readonly processes = [];
  private readonly proxies = [];
  private readonly apps = [];
  queuety;
  dataSource;

  constructor(readonly tables) {}

  /** Boots an app in the test's own process, and makes the tables. */
  async connect(setup = {}, handlers = {}) {
    const tools = await startApp(
      { ...this.tables, typeorm: { synchronize: true }, ...setup },
      { journal: this.journal, handlers },
    );
    this.apps.push(tools.app);
    return Object.assign(this, { queuety: tools.queuety, dataSource: tools.dataSource });
  }

  /** Starts a process that waits for the command `boot`. */
  spawn({ worker = {}, options = {}, ...setup } = {}) {
    const name = `process ${this.processes.length + 1}`;
    const all = { ...options, worker: worker && { pollInterval: '200ms', ...worker } };
    const child = new AppProcess(WORKER_MAIN, { ...this.tables, name, options: all, ...setup }, this.journal);
    this.processes.push(child);
    return child;
  }

  async worker(setup = {}) {
    const child = this.spawn(setup);
    await child.call('boot');
    return child;
  }

  workers(count, setup = {}) {
    return Promise.all(Array.from({ length: count }, () => this.worker(setup)));
  }

  async proxy() {
    const proxy = await FaultyProxy.start(this.tables.url);
    this.proxies.push(proxy);
    return proxy;
  }

  /** Resolves to the n-th entry of the journal that matches. */
  seen(event, fields = {}, nth = 1) {
    return until(() => this.journal.read(event, fields)[nth - 1], PATIENCE);
  }

  /** Resolves to the process in which the job starts for the n-th time. */
  async runnerOf(id, nth = 1) {
    const { by } = await this.seen('start', { id }, nth);
    return this.processes.find(({ name }) => name === by);
  }

  status(id, status) {
    return untilStatus(this.queuety, id, status, PATIENCE);
  }

  async drained() {
    const stats = async () => {
      const counts = await this.queuety.stats();
      return counts.pending + counts.processing === 0 && counts;
    };
    return until(stats, PATIENCE);
  }

  async notes() {
    return (await this.dataSource.getRepository('Note').find()).map(({ text }) => text);
  }

  /** What was logged as a warning or an error, or written to stderr. */
  complaints() {
    return [...this.journal.read('log').filter(({ level }) => level !== 'log'), ...this.journal.read('stderr')];
  }

  async close() {
    await Promise.all(this.processes.map((child) => child.kill()));
    for (const proxy of this.proxies) proxy.close();
    for (const app of this.apps) await app.close();
    this.journal.close();
    rmSync(this.folder, { recursive: true });
  }
}

const open = new Set<Cluster>();

// Only a test that has timed out leaves one.
afterAll(() => Promise.all([...open].map((cluster) => cluster.close())));

// Each process holds a few connections, and a server allows about a hundred, so a file runs two tests at a time.
const SLOTS = 2;
const waiting = [];
let running = 0;

async function inTurn(work) {
  if (running++ >= SLOTS) await new Promise((resolve) => waiting.push(resolve));
  try {
    await work();
  } finally {
    running--;
    waiting.shift()?.();
  }
}

/** A test with a cluster of its own, connected unless it is to be `empty`. A failure shows the end of the journal. */
export function clusterTest(name, body, { empty = false, alone = false } = {}) {
  const run = async () => {
    const cluster = new Cluster(await createTables());
    open.add(cluster);
    try {
      await body(empty ? cluster : await cluster.connect());
    } catch (error) {
      const entries = cluster.journal.read().slice(-40);
      const story = `The journal ends:\n${entries.map((entry) => JSON.stringify(entry)).join('\n')}`;
      throw new Error(story, { cause: error });
    } finally {
      if (open.delete(cluster)) await cluster.close();
    }
  };
  (alone ? test : test.concurrent)(name, () => inTurn(run), 300_000);
}
