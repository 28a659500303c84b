import { randomBytes } from 'node:crypto';

export const BATCH_SIZE = 5000;

/** About 100 bytes as JSON. `n` numbers the job from 0. */
export function payload(n) {
  return { n, to: `user${n}@example.com`, subject: 'Your order has shipped', template: 'order-shipped' };
}

/** Random text, so that the database cannot compress it away. */
export function largePayload(n, bytes) {
  return { n, data: randomBytes(Math.ceil(bytes * 0.75)).toString('base64') };
}

/** As many payloads of this size as make a batch of at most 16 MiB. */
export function batchSizeFor(bytes) {
  return Math.min(BATCH_SIZE, Math.ceil(2 ** 24 / bytes));
}

export function range(from, to) {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

/** Calls `store` with the numbers below `count`, one batch after another. */
export async function inBatches(count, store, size = BATCH_SIZE) {
  for (let from = 0; from < count; from += size) await store(range(from, Math.min(count, from + size)));
}

/** Has `callers` loops await `send(n)` for the numbers from `from` up to `to`. Gives the first number not sent. */
export async function fromCallers({ callers, from = 0, to, isOver = () => false }, send) {
  let next = from;
  const caller = async () => {
    while (next < to && !isOver()) await send(next++);
  };
  await Promise.all(range(0, callers).map(caller));
  return next;
}
