#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { createProgram } from './program.js';
import { flushOutput } from './terminal/output.js';

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error, { verbose: process.argv.includes('--verbose') });
}
await flushOutput();
// The loaded app may have left timers or sockets open, and so may a handler that was abandoned.
process.exit();
