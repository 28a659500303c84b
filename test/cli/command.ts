import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { optionsFor } from '../support/database.js';
import { until } from '../support/waiting.js';

export const MAIN = resolve('dist/esm/cli/main.js');
export const appFile = (name) => resolve('test/cli/apps', name);
export const ON_TERMINAL = { NODE_OPTIONS: `--import=${appFile('terminal.mjs')}`, TERM: 'xterm' };

const cleanups = [];

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A folder that is removed after the test. */
export function createFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'queuety-cli-'));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The payload of a `hold` job, and what lets that job end. */
export function createHold() {
  const path = join(createFolder(), 'released');
  return { payload: { until: path }, release: () => writeFileSync(path, '') };
}

/** Starts the built command in a process group of its own, which is killed after the test. */
export function start(args, { env = {}, cwd = undefined, input = '' } = {}) {
  const child = spawn(process.execPath, [MAIN, ...args.map(String)], {
    cwd,
    env: { ...process.env, QUEUETY_URL: '', NODE_NO_WARNINGS: '1', ...env },
    detached: true,
  });
  child.stdin.end(input);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  let hasEnded = false;
  // 'close' waits for every process that holds the pipes, so for a supervisor's children too.
  const ended = new Promise<{ code: number; stdout: string; stderr: string }>((done) =>
    child.on('close', (code) => ((hasEnded = true), done({ code, ...output }))),
  );
  const signalGroup = (signal) => process.kill(-child.pid, signal);
  cleanups.push(async () => {
    try {
      if (!hasEnded) signalGroup('SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
    await ended;
  });
  const printed = (text) =>
    until(
      () => {
        if ((output.stdout + output.stderr).includes(text)) return true;
        if (hasEnded) throw new Error(`Ended without printing "${text}":\n${output.stdout}${output.stderr}`);
      },
      { timeoutMs: 50_000 },
    );
  return { child, output, ended, printed, signalGroup };
}

export const run = (args, options = undefined) => start(args, options).ended;

/** Runs commands on the tables through `--url`. */
export function byUrl({ url, tablePrefix }) {
  const flags = ['--url', url, '--table-prefix', tablePrefix];
  const attempt = (...args) => run([...args, ...flags]);
  const text = async (...args) => {
    const result = await attempt(...args);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    return result.stdout;
  };
  return { flags, attempt, text, json: async (...args) => JSON.parse(await text(...args, '--json')) };
}

/** Starts a command with `--module`, on an app that uses the tables. */
export function startApp(
  args,
  { url, tablePrefix },
  { file = 'app.mjs', queuety = {}, typeorm = {}, env = {}, ...more } = {},
) {
  const settings = {
    typeorm: { ...optionsFor(url), ...typeorm },
    queuety: queuety && { tablePrefix, ...queuety },
    ...more,
  };
  return start([...args, '--module', appFile(file)], { env: { APP: JSON.stringify(settings), ...env } });
}

/** The command printed no result, and said why in one line. */
export function expectOneLine(result, code, pattern) {
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^queuety: [^\n]+\n$/) });
  expect(result.stderr).toMatch(pattern);
}
