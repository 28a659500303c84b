import { types } from 'node:util';
import { stringify } from 'safe-stable-stringify';
import { QueuetyError } from './errors.js';
import { show } from './input.js';

// Plain JSON is stored as it is. Any other value is stored as TAGGED followed by JSON in which every array starts
// with the name of its type, so no user's data can be mistaken for a tag.
const TAGGED = '~';
const MAX_DEPTH = 100;

export const DEFAULT_MAX_PAYLOAD_BYTES = 4 * 2 ** 20;

/** Encodes a payload, result or progress value. `undefined` gives `null`. */
export function encode(value: unknown, maxBytes: number, label = 'payload'): string | null {
  if (value === undefined) return null;
  const text =
    roomAfterPlain(value, maxBytes, 0) >= 0 ? JSON.stringify(value) : new Tagger(maxBytes, label).encode(value);
  if (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes) throw tooBig(label, maxBytes);
  return text;
}

export function decode(text: string | null): unknown {
  if (text === null) return undefined;
  return text.startsWith(TAGGED) ? untag(JSON.parse(text.slice(1))) : JSON.parse(text);
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(text: string | null): string {
  if (text === null) return '';
  const prefix = text.startsWith(TAGGED) ? TAGGED : '';
  return prefix + stringify(JSON.parse(text.slice(prefix.length)))!;
}

function tooBig(label: string, maxBytes: number): QueuetyError {
  return new QueuetyError(
    `The ${label} is larger than maxPayloadBytes (${maxBytes}). Store the data elsewhere and pass a reference, or raise maxPayloadBytes.`,
  );
}

/** Negative unless the value is plain JSON that may fit. Counting room also bounds the walk of shared references. */
function roomAfterPlain(value: unknown, room: number, depth: number): number {
  if (typeof value === 'string') return room - value.length - 2;
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0) ? room - 1 : -1;
  if (typeof value === 'boolean' || value === null) return room - 4;
  if (typeof value !== 'object' || depth >= MAX_DEPTH || hasToJson(value)) return -1;
  room -= 2;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length && room >= 0; i++) room = roomAfterPlain(value[i], room, depth + 1);
    return room;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return -1;
  for (const key in value) {
    const item = (value as Record<string, unknown>)[key];
    if (item !== undefined) room = roomAfterPlain(item, room - key.length, depth + 1);
    if (room < 0) break;
  }
  return room;
}

function hasToJson(value: object): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown }).toJSON === 'function';
}

class Tagger {
  private room: number;
  private needsTags = false;
  private readonly path: (string | number)[] = [];
  private readonly ancestors = new Set<object>();

  constructor(
    private readonly maxBytes: number,
    private readonly label: string,
  ) {
    this.room = maxBytes;
  }

  encode(value: unknown): string {
    const tree = this.walk(value);
    return this.needsTags ? TAGGED + JSON.stringify(tree) : JSON.stringify(untag(tree));
  }

  private walk(value: unknown): unknown {
    this.spend(typeof value === 'string' ? value.length : 1);
    switch (typeof value) {
      case 'function':
      case 'symbol':
        return this.refuse(`is a ${typeof value}`, 'Pass data only.');
      case 'undefined':
        return this.tag('undefined', null);
      case 'bigint':
        return this.tag('BigInt', String(value));
      case 'number':
        if (Object.is(value, -0)) return this.tag('Number', '-0');
        return Number.isFinite(value) ? value : this.tag('Number', String(value));
      case 'object':
        return value === null ? null : this.walkObject(value);
      default:
        return value;
    }
  }

  private walkObject(value: object): unknown {
    if (types.isDate(value)) return this.tag('Date', String(value.getTime()));
    if (types.isUint8Array(value)) {
      this.spend(value.length);
      return this.tag(Buffer.isBuffer(value) ? 'Buffer' : 'Uint8Array', Buffer.from(value).toString('base64'));
    }
    if (types.isPromise(value)) this.refuse('is a promise', 'Await it first.');
    if (this.ancestors.has(value)) this.refuse('is a cycle', 'Remove the reference back to its parent.');
    if (this.ancestors.size >= MAX_DEPTH) this.refuse(`is nested deeper than ${MAX_DEPTH} levels`, 'Flatten it.');
    this.ancestors.add(value);
    const tree = this.walkChildren(value);
    this.ancestors.delete(value);
    return tree;
  }

  private walkChildren(value: object): unknown {
    if (types.isMap(value)) return this.tag('Map', this.walkItems([...value].flat()));
    if (types.isSet(value)) return this.tag('Set', this.walkItems(value));
    if (hasToJson(value)) {
      const json = value.toJSON();
      if (json !== value) return this.walk(json);
    }
    if (Array.isArray(value)) return ['Array', this.walkItems(value)];
    const copy = Object.create(null) as Record<string, unknown>;
    for (const [key, item] of Object.entries(value)) {
      if (item === undefined) continue;
      this.spend(key.length);
      copy[key] = this.walkAt(key, item);
    }
    return copy;
  }

  private walkItems(items: Iterable<unknown>): unknown[] {
    return Array.from(items, (item, index) => this.walkAt(index, item));
  }

  private walkAt(key: string | number, value: unknown): unknown {
    this.path.push(key);
    const tree = this.walk(value);
    this.path.pop();
    return tree;
  }

  private tag(type: string, content: unknown): unknown[] {
    this.needsTags = true;
    return [type, content];
  }

  private spend(bytes: number): void {
    if ((this.room -= bytes) < 0) throw tooBig(this.label, this.maxBytes);
  }

  private refuse(problem: string, remedy: string): never {
    const steps = this.path.map((key) =>
      typeof key === 'string' && /^\w{1,60}$/.test(key) ? `.${key}` : `[${show(key)}]`,
    );
    const path = steps.length > 12 ? `${steps.slice(0, 12).join('')}…` : steps.join('');
    throw new QueuetyError(`${this.label}${path} ${problem}, which cannot be stored. ${remedy}`);
  }
}

function untag(tree: unknown): unknown {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (!Array.isArray(tree)) {
    // Each key is already an own property, so assigning `__proto__` here sets data and no prototype.
    const object = tree as Record<string, unknown>;
    for (const key of Object.keys(object)) object[key] = untag(object[key]);
    return object;
  }
  const [type, content] = tree as [string, string & unknown[]];
  switch (type) {
    case 'Array':
      return content.map(untag);
    case 'Set':
      return new Set(content.map(untag));
    case 'Map':
      return new Map(content.flatMap((key, i) => (i % 2 ? [] : [[untag(key), untag(content[i + 1])] as const])));
    case 'Date':
      return new Date(Number(content));
    case 'Number':
      return Number(content);
    case 'BigInt':
      return BigInt(content);
    case 'Buffer':
      return Buffer.from(content, 'base64');
    case 'Uint8Array':
      return new Uint8Array(Buffer.from(content, 'base64'));
    case 'undefined':
      return undefined;
    default:
      throw new QueuetyError(`The stored value has the unknown type ${show(type)}.`);
  }
}
