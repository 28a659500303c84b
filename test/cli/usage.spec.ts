import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createTables } from '../support/database.js';
import { createFolder, expectOneLine, MAIN, run, startApp } from './command.js';

test('is a script that knows its version', async () => {
  expect(readFileSync(MAIN, 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await run(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

test('every command has help with examples, and every flag is in the manual', async () => {
  const { code, stderr } = await run([]);
  expect(code).toBe(2);
  const names = [...stderr.matchAll(/^ {2}([a-z-]+) \[options\]/gm)].map(([, name]) => name);
  expect(names).toHaveLength(20);
  const manual = readFileSync('docs/command.md', 'utf8');
  for (const name of names) {
    const help = await run([name, '--help']);
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining(`Examples:\n  queuety ${name}`) });
    for (const word of [`\`${name}`, ...help.stdout.match(/--[a-z-]+/g)]) expect(manual).toContain(word);
  }
});

test.each([
  ['stauts', /unknown command 'stauts' \(Did you mean status\?\)/],
  ['status', /--url, QUEUETY_URL or --module/],
  ['status --url a --module b', /cannot be used with/],
  ['status --url redis://localhost', /must start with postgres:/],
  ['status --url sqlite:', /names no file/],
  ['status --url mysql://localhost', /names no database/],
  ['status --url sqlite:a --schema b', /only for PostgreSQL/],
  ['status --url sqlite:a --table-prefix a;b', /--table-prefix must be/],
  ['status --module a --table-prefix b', /go with a URL/],
  ['inspect', /missing required argument 'id'/],
  ['inspect 1x', /The job id must be a whole number/],
  ['list --status failed', /--status must be one of 'pending'/],
  ['delete', /either a job's id or filters/],
  ['delete 1 --queue a', /either a job's id or filters/],
  ['dispatch a --payload {to:1}', /--payload is not valid JSON/],
  ['dispatch a --delay 2030-13-45', /--delay must be/],
  ['purge --older-than soon', /--older-than must be/],
  ['work --concurrency 0', /concurrency .*must be a whole number/],
  ['work --once --workers 2', /cannot be used with/],
])('queuety %s is bad usage', async (line, pattern) => {
  expectOneLine(await run(line.split(' '), { cwd: createFolder() }), 2, pattern);
});

test.each([
  'postgres://app:s3cret@localhost/shop',
  'status --ulr=postgres://app:s3cret@localhost/shop',
  'status --url app:s3cret@localhost/shop',
  'status --url postgres://app:s3cret@localhost:port/shop',
  'status --url postgres://localhost:1/s3cret@localhost/shop',
  'status --url mysql://app:s3cret%@localhost/shop',
  'status --module postgres://localhost/shop?password=s3cret',
  `inspect postgres://app:${'s3cret'.repeat(20)}@localhost/shop`,
])('queuety %s prints no password', async (line) => {
  const { code, stdout, stderr } = await run([...line.split(' '), '--verbose']);
  expect(code).toBeGreaterThan(0);
  expect(stderr).toMatch(/^queuety: /);
  expect(stdout + stderr).not.toContain('s3cret');
});

test.each([
  ['is missing', undefined, /Cannot find .*app\.cjs\. Build the app/],
  ['does not parse', 'class {', /Cannot load .*app\.cjs: Unexpected token/],
  ['lacks a package', "require('not-installed')", /Cannot load .*Cannot find module 'not-installed'/],
  ['throws', "throw new Error('bad mysql://a:s3cret@b/c\\n\\x1b[2J')", /: bad mysql:\/\/a:\*\*\*@b\/c \\u001b\[2J/],
  ['exports no module', 'exports.a = class {}', /exports no Nest module/],
])('a module that %s gets one line', async (_, source, pattern) => {
  const path = join(createFolder(), 'app.cjs');
  if (source) writeFileSync(path, source);
  expectOneLine(await run(['work', '--module', path]), 1, pattern);
});

test.each([
  ['lacks QueuetyModule', [], { queuety: null }, /does not use Queuety/],
  ['gets an impossible lease', ['--lease', 4, '--keepalive', 3], {}, /keepalive \(3s\) must be at most half of lease/],
  ['is one of several', [], { file: 'several.mjs' }, /Choose one of OtherModule, WorkerModule/],
])('an app that %s gets one line', async (_, flags, options, pattern) => {
  const result = await startApp(['work', ...flags], await createTables(), options).ended;
  expectOneLine({ ...result, stdout: result.stdout.replace(/^app \w+\n/gm, '') }, 1, pattern);
});

test('#Name picks an export, and --verbose adds the stack trace', async () => {
  const options = { file: 'several.mjs#WorkerModule', initError: 'no API key' };
  const { code, stderr } = await startApp(['work', '--verbose'], await createTables(), options).ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(/: no API key\nError: no API key\n +at AppModule\.onModuleInit/);
});
