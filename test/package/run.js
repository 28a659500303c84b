// Installs the package into fresh apps, as a user would, and uses it there.
// QUEUETY_TEST_URLS adds database servers, and QUEUETY_TEST_NODE the path of a second Node (24.9 or later).
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { before, describe, test } from 'node:test';
import { createDatabase, engines } from './support/databases.js';
import { findAny } from './support/declarations.js';
import { FreshApp, STACKS } from './support/fresh-app.js';
import { checkout, gitUrl, packTarball, run, shareSqliteBinary } from './support/workspace.js';

const OPTIONAL_PEERS = ['prom-client', '@opentelemetry/api'];
const EXPECTED = {
  greeting: 'Hello, wörld 🌍',
  shout: 'HELLO, YOU',
  recoveredWhileBlocked: '0',
  stats: { pending: 0, processing: 0, completed: 3, buried: 0, cancelled: 0, unhandled: [] },
  dashboard: { status: 200, listsJobs: true, hasAssets: true, strangerStatus: 403 },
};

await shareSqliteBinary();
const tarball = await packTarball();
const tool = (name, ...args) => run(join(checkout, 'node_modules/.bin', name), args);

describe('the tarball', () => {
  test('passes publint', () => tool('publint', '--strict', tarball));

  test('passes are-the-types-wrong', () => tool('attw', tarball));

  test('holds the two builds, the licence and the README, and nothing else', async () => {
    const files = (await run('tar', ['-tzf', tarball])).stdout
      .trim()
      .replaceAll(/^package\//gm, '')
      .split('\n');
    const isBuilt = (file) => /^dist\/(esm|cjs)\/.+\.(c?js|d\.c?ts)$/.test(file) && !/\.(spec|test)\./.test(file);
    assert.deepEqual(files.filter((file) => !isBuilt(file)).sort(), [
      'LICENSE',
      'README.md',
      'dist/cjs/package.json',
      'package.json',
    ]);
  });
});

async function assertRuns(t, app, { main = join(app.folder, 'dist/main.js'), engine, env }) {
  const { options } = await createDatabase(t, engine);
  const { stdout, stderr } = await app.run(app.node, [main], {
    cwd: dirname(main),
    env: { DATABASE: JSON.stringify(options), ...env },
  });
  assert.equal(stderr, '');
  assert.deepEqual(JSON.parse(stdout), EXPECTED);
}

function testRunning(app, on = engines) {
  for (const engine of on) test(`runs on ${engine.name}`, (t) => assertRuns(t, app, { engine }));

  test('the queuety command dispatches by URL, and works the app', async (t) => {
    const { url, options } = await createDatabase(t);
    const queuety = (...args) => app.bin('queuety', args, { DATABASE: JSON.stringify(options) });
    await queuety('migrate', '--url', url);
    await queuety('dispatch', 'shout', '--payload', '{"name":"shell"}', '--url', url);
    await queuety('flush');
    const job = JSON.parse((await queuety('inspect', '1', '--json', '--url', url)).stdout);
    assert.deepEqual([job.status, job.result], ['completed', 'HELLO, SHELL']);
  });
}

function testJest(app, env = { NODE_OPTIONS: '--experimental-vm-modules' }) {
  test("the app's jest tests pass", async () => {
    const { numPassedTests } = JSON.parse((await app.bin('jest', ['--json'], env)).stdout);
    assert.equal(numPassedTests, 2);
  });
}

function testTypes(app) {
  test('its declarations compile with skipLibCheck off', async () => {
    // Errors in other packages' declarations are not ours to fix.
    const { stdout } = await app.bin('tsc', ['--noEmit', '--skipLibCheck', 'false', '--listFiles']).catch((e) => e);
    assert.match(stdout, /nestjs-queuety\/dist\/\w+\/dashboard\/index\.d\.ts$/m);
    assert.deepEqual(stdout.match(/^(src|node_modules\/nestjs-queuety)\/.*error.*/gm), null);
  });
}

function testBundle(app, on = [engines[0]]) {
  for (const engine of on) {
    test(`a bundle without the optional peers runs on ${engine.name}`, async (t) => {
      for (const name of OPTIONAL_PEERS) assert.ok(!existsSync(join(app.folder, 'node_modules', name)), name);
      await assertRuns(t, app, { main: await app.bundle(), engine });
    });
  }

  test('a bundle with the optional peers runs', async (t) => {
    await app.install(...OPTIONAL_PEERS);
    await assertRuns(t, app, { main: await app.bundle(), env: { PROMETHEUS: 'on' } });
  });
}

describe('Nest 12 and TypeORM 1, as ESM, from the tarball', () => {
  const app = new FreshApp({ stack: STACKS.current, type: 'module' });
  before(() => app.create(tarball));
  testRunning(app, [engines[0]]);
  testJest(app);
  testTypes(app);
  test('its public declarations have no any', () => {
    const { places, fileCount } = findAny(join(app.folder, 'node_modules/nestjs-queuety'));
    assert.ok(fileCount > 6, 'The entry points reach no other file.');
    assert.deepEqual(places, []);
  });
  testBundle(app, engines);
});

describe('Nest 12 and TypeORM 1, as CommonJS, from a git URL', () => {
  const app = new FreshApp({ stack: STACKS.current, type: 'commonjs' });
  before(async () => app.create(await gitUrl()));
  testRunning(app, [engines[0]]);
  testTypes(app);
});

describe('Nest 11 and TypeORM 0.3, as CommonJS, from the tarball', () => {
  const app = new FreshApp({ stack: STACKS.oldest, type: 'commonjs' });
  before(() => app.create(tarball));
  testRunning(app);
  testJest(app, {});
  testTypes(app);
  testBundle(app);
});

// CommonJS jest can load Nest 12, which is ESM, only from Node 24.9, so it is tried here and not above.
for (const type of process.env.QUEUETY_TEST_NODE ? ['module', 'commonjs'] : []) {
  const node = process.env.QUEUETY_TEST_NODE;
  const version = (await run(node, ['--version'])).stdout.trim();
  describe(`Nest 12 and TypeORM 1, as ${type === 'module' ? 'ESM' : 'CommonJS'}, on Node ${version}`, () => {
    const app = new FreshApp({ stack: STACKS.current, type, node });
    before(() => app.create(tarball));
    testRunning(app, type === 'module' ? engines : [engines[0]]);
    testJest(app);
  });
}
