import { types } from 'node:util';
import { html, type Html } from './html.js';

type Kind = 'key' | 'string' | 'number' | 'type' | 'plain';

/** Writes a stored value as JSON, with the types that JSON lacks named, and stops when it has used its room. */
class Printer {
  readonly tokens: [Kind, string][] = [];

  constructor(
    private room: number,
    private readonly isIndented: boolean,
  ) {}

  get isCut(): boolean {
    return this.room < 0;
  }

  print(value: unknown, depth = 0): this {
    const item = (each: unknown) => this.print(each, depth + 1);
    if (typeof value === 'string') this.add('string', this.quote(value));
    else if (typeof value === 'bigint') this.add('number', `${value}n`);
    else if (typeof value !== 'object' || value === null) this.add('number', String(value));
    else if (types.isDate(value)) this.add('type', 'Date ').add('string', value.toJSON() ?? 'invalid');
    else if (types.isUint8Array(value)) this.bytes(value);
    else if (Array.isArray(value)) this.list('[]', depth, value, item);
    else if (types.isSet(value)) this.add('type', 'Set ').list('[]', depth, value, item);
    else if (types.isMap(value)) {
      this.add('type', 'Map ').list('{}', depth, value, ([key, each]) => {
        item(key).add('plain', ' => ');
        item(each);
      });
    } else {
      this.list('{}', depth, Object.keys(value), (key) => {
        this.add('key', this.quote(key)).add('plain', ': ');
        item((value as Record<string, unknown>)[key]);
      });
    }
    return this;
  }

  private list<T>(brackets: '[]' | '{}', depth: number, items: Iterable<T>, print: (item: T) => void): void {
    const lineAt = (level: number) => (this.isIndented ? `\n${'  '.repeat(level)}` : '');
    let isEmpty = true;
    this.add('plain', brackets[0]!);
    for (const item of items) {
      if (this.isCut) return;
      this.add('plain', isEmpty ? lineAt(depth + 1) : `,${lineAt(depth + 1) || ' '}`);
      print(item);
      isEmpty = false;
    }
    this.add('plain', `${isEmpty ? '' : lineAt(depth)}${brackets[1]}`);
  }

  private bytes(bytes: Uint8Array): void {
    this.add('type', `${Buffer.isBuffer(bytes) ? 'Buffer' : 'Uint8Array'}(${bytes.length}) `);
    this.add('string', Buffer.from(bytes.subarray(0, Math.max(this.room, 1))).toString('hex'));
  }

  private quote(text: string): string {
    return JSON.stringify(text.slice(0, Math.max(this.room, 0)));
  }

  private add(kind: Kind, text: string): this {
    if (this.isCut) return this;
    this.tokens.push([kind, text.length > this.room ? `${text.slice(0, this.room)}…` : text]);
    this.room -= text.length;
    return this;
  }
}

/** On one line. */
export function valueText(value: unknown, maxChars = Infinity): string {
  return new Printer(maxChars, false)
    .print(value)
    .tokens.map(([, text]) => text)
    .join('');
}

/** Indented and coloured. */
export function valueHtml(value: unknown, maxChars: number): { code: Html; isCut: boolean } {
  const { tokens, isCut } = new Printer(maxChars, true).print(value);
  const spans = tokens.map(([kind, text]) => (kind === 'plain' ? text : html`<span class="${kind}">${text}</span>`));
  return { code: html`${spans}`, isCut };
}
