import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROWS } from '../rows/index.js';
import { SYSTEMS } from '../systems/index.js';
import { ENGINES } from './databases.js';

export const USAGE = `Usage: node test/bench/run.js [options]

With no options, runs the headline rows on every engine.

  --wide              Run the wide rows instead
  --only <row,...>    Run these rows, and the rows that they are compared to ("steady" runs only if named)
  --engine <name,...> ${ENGINES.join(', ')} (mariadb means mysql)
  --system <name,...> ${Object.keys(SYSTEMS).join(', ')}
  --runs <n>          Runs behind each median (default 3, or 1 for the longest rows)
  --jobs <n>          Jobs in each measurement; the filler jobs of a wide row scale with it
  --minutes <n>       Length of the steady run (default 10)
  --deadline <s>      Seconds after which a measurement has failed (default 300, or more for the longest rows)
  --json <file>       Also write every run's figures to this file
  --cpu-prof <dir>    Write a CPU profile of the timed part of each Queuety measurement
  --list              List the rows

Servers: QUEUETY_BENCH_POSTGRES_URL, QUEUETY_BENCH_MYSQL_URL and QUEUETY_BENCH_REDIS_URL. SQLite's file goes in the
system's temporary folder. The database "queuety_bench", and Redis keys under that prefix, are deleted at each run.

Exits with 1 if a measurement failed. A missed target is only reported.`;

const FLAGS = ['wide', 'list', 'help'];
const VALUES = ['only', 'engine', 'system', 'runs', 'jobs', 'minutes', 'deadline', 'json', 'cpu-prof'];

export function parseOptions(args) {
  const options = Object.fromEntries([
    ...FLAGS.map((name) => [name, { type: 'boolean' }]),
    ...VALUES.map((name) => [name, { type: 'string' }]),
  ]);
  const { values } = parseArgs({ args, options });
  const rowNames = ROWS.map((row) => row.name);

  return {
    help: values.help,
    list: values.list,
    group: values.wide ? 'wide' : 'headline',
    only: names('only', values.only, rowNames),
    engines: names('engine', values.engine?.replace('mariadb', 'mysql'), ENGINES) ?? ENGINES,
    systems: names('system', values.system, Object.keys(SYSTEMS)) ?? Object.keys(SYSTEMS),
    runs: count('runs', values.runs),
    jobs: count('jobs', values.jobs),
    minutes: positive('minutes', values.minutes) ?? 10,
    deadlineSeconds: positive('deadline', values.deadline),
    json: values.json,
    profileDir: values['cpu-prof'] && resolve(values['cpu-prof']),
  };
}

function names(option, text, known) {
  if (text === undefined) return undefined;
  const given = [...new Set(text.split(','))];
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${option} does not know "${unknown}". Use: ${known.join(', ')}.`);
  return given;
}

function positive(option, text) {
  if (text === undefined) return undefined;
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new Error(`--${option} must be a number above 0, not "${text}".`);
  return value;
}

function count(option, text) {
  const value = positive(option, text);
  if (value % 1 > 0) throw new Error(`--${option} must be a whole number, not "${text}".`);
  return value;
}
