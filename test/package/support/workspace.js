import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

export const checkout = fileURLToPath(new URL('../../..', import.meta.url));
const workspace = mkdtempSync(join(tmpdir(), 'queuety-package-'));
process.on('exit', () => rmSync(workspace, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(workspace, 'folder-'));
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
export const versionInCheckout = (name) => readJson(checkout, 'node_modules', name, 'package.json').version;

/** A user's shell: nothing from the checkout, or from the test runner, is within reach. */
function cleanEnvironment(node) {
  const variables = Object.entries(process.env).filter(([name]) => !/^(QUEUETY_|NODE_TEST|npm_package_)/.test(name));
  const path = process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  return {
    ...Object.fromEntries(variables),
    PATH: [dirname(node), ...path].join(':'),
    npm_config_better_sqlite3_local_prebuilds: workspace,
  };
}

/** Gives what the command printed. If it fails, so does this, with all of its output. */
export async function run(command, args, { cwd = checkout, env = {}, node = process.execPath } = {}) {
  const options = { cwd, env: { ...cleanEnvironment(node), ...env }, timeout: 600_000, maxBuffer: 2 ** 26 };
  try {
    return await promisify(execFile)(command, args, options);
  } catch (error) {
    error.message += error.stdout;
    throw error;
  }
}

/** Offers the checkout's better-sqlite3 binary to each install, which could otherwise spend minutes compiling it. */
export async function shareSqliteBinary() {
  const folder = join(checkout, 'node_modules/better-sqlite3');
  const binary = 'build/Release/better_sqlite3.node';
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = join(workspace, `better-sqlite3-v${versionInCheckout('better-sqlite3')}-${target}.tar.gz`);
  if (existsSync(join(folder, binary))) await run('tar', ['-czf', archive, '-C', folder, binary]);
}

export async function packTarball() {
  await run('npm', ['pack', '--pack-destination', workspace]);
  const { name, version } = readJson(checkout, 'package.json');
  return join(workspace, `${name}-${version}.tgz`);
}

/** The URL of a new repository with the checkout's files as they are now, committed or not. */
export async function gitUrl() {
  const cwd = newFolder();
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(checkout, file)))) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    cpSync(join(checkout, file), join(cwd, file));
  }
  await run('git', ['init'], { cwd });
  await run('git', ['add', '.'], { cwd });
  await run('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Copy'], { cwd });
  return `git+${pathToFileURL(cwd)}`;
}
