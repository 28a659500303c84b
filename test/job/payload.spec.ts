import { isDeepStrictEqual } from 'node:util';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { canonical, decode, encode } from '../../lib/job/payload.js';
import { boot } from '../support/app.js';

const ROOMY = 2 ** 20;
const roundTrip = (value) => decode(encode(value, ROOMY));

const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('__proto__', 'constructor', 'toJSON', '~', '~[]', 'Date', 'Array', '\0', '\ud800', "'\\", '\x1e\x1f'),
);
const { payload } = fc.letrec((tie) => ({
  payload: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.oneof(fc.double(), fc.integer(), fc.bigInt(), fc.boolean(), fc.constant(null)),
    fc.oneof(
      fc.date({ noInvalidDate: true }),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    ),
    fc.array(tie('payload'), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie('payload')), { maxLength: 4 }).map(Object.fromEntries),
    fc.array(fc.tuple(tie('payload'), tie('payload')), { maxLength: 3 }).map((entries) => new Map(entries)),
    fc.array(tie('payload'), { maxLength: 3 }).map((values) => new Set(values)),
  ),
}));

test('any payload is decoded equal to what was encoded', () => {
  fc.assert(
    fc.property(payload, (value) => isDeepStrictEqual(roundTrip(value), value)),
    { seed: 1, numRuns: 2_000 },
  );
});

test('any payload reaches its handler, and comes back as a result, through the database', async () => {
  const { queuety, worker } = await boot({ handlers: { echo: (value) => value } });
  const values = fc.sample(payload, { seed: 2, numRuns: 400 });
  await queuety.batch(values.map((value) => ({ handler: 'echo', payload: value })));
  await worker.flush();
  const results = (await queuety.list({ limit: 400 })).reverse().map((job) => job.result);
  expect(values.filter((value, index) => !isDeepStrictEqual(results[index], value))).toEqual([]);
});

test('plain JSON is stored as plain JSON', () => {
  fc.assert(
    fc.property(fc.json(), (json) => encode(JSON.parse(json), ROOMY) === JSON.stringify(JSON.parse(json))),
    { seed: 3, numRuns: 500 },
  );
});

test('the canonical text ignores the order of keys, and nothing else', () => {
  const textOf = (entries) => canonical(encode(Object.fromEntries(entries), ROOMY));
  const entries = fc.uniqueArray(fc.tuple(text, payload), { minLength: 1, selector: ([key]) => key });
  fc.assert(
    fc.property(entries, (all) => textOf(all) === textOf(all.toReversed()) && textOf(all) !== textOf(all.slice(1))),
    { seed: 4, numRuns: 300 },
  );
});

test('other class instances arrive as their toJSON() or their own properties', () => {
  class Point {
    x = 1;
    at = new Date(2);
  }
  const shared = new Point();
  expect(roundTrip([shared, shared, new URL('https://example.com/a')])).toStrictEqual([
    { x: 1, at: new Date(2) },
    { x: 1, at: new Date(2) },
    'https://example.com/a',
  ]);
});

test('what cannot be stored is refused with its path', () => {
  const cycle = { users: [{}] };
  cycle.users[0].team = cycle;
  expect(() => roundTrip(cycle)).toThrow('payload.users[0].team is a cycle');
  expect(() => roundTrip({ 'odd key': Symbol() })).toThrow("payload['odd key'] is a symbol");
  expect(() => roundTrip({ user: Promise.resolve() })).toThrow('payload.user is a promise');
});

test('nesting is bounded at 100 levels, and size in bytes, even where references are shared', () => {
  const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 0);
  const deepest = nested(100, (inner) => [inner]);
  expect(roundTrip(deepest)).toEqual(deepest);
  expect(() => roundTrip([deepest])).toThrow('deeper than 100');
  expect(() => roundTrip(nested(60, (inner) => [inner, inner]))).toThrow('maxPayloadBytes');
  expect(encode('é'.repeat(4), 10)).toBe('"éééé"');
  expect(() => encode('é'.repeat(4), 9)).toThrow('maxPayloadBytes (9)');
});
