import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import ts from 'typescript';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const { config } = ts.readConfigFile(path('../../tsconfig.json'), ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, path('../..'));

// An app's own settings: Nest's template does not ask for `override`.
const appOptions = { ...options, noImplicitOverride: false, noEmit: true };
const host = ts.createCompilerHost(appOptions);
const parsed = new Map();
const { getSourceFile } = host;
host.getSourceFile = (name, ...rest) => parsed.get(name) ?? parsed.set(name, getSourceFile(name, ...rest)).get(name);

// Each is a program of its own, since augmenting `QueuetyJobs` changes what every other file may dispatch.
test.each(['named-jobs', 'job-classes', 'untyped-names'])(
  'in %s, what is right compiles and what is marked wrong does not',
  (name) => {
    const file = path(`fixtures/${name}.ts`);
    const program = ts.createProgram([file], appOptions, host);
    expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program, program.getSourceFile(file)), host)).toBe('');
  },
  180_000,
);
