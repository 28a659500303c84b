import { closeSync, fstatSync, openSync, readSync, writeSync } from 'node:fs';

/** A record that many processes append to. Each entry is written at once, so it outlives a SIGKILL and keeps its order. */
export class Journal {
  #file;
  #offset = 0;
  #entries = [];

  constructor(path, author) {
    this.path = path;
    this.author = author;
    this.#file = openSync(path, 'a+');
  }

  record(event, details) {
    writeSync(this.#file, `${JSON.stringify({ event, by: this.author, at: Date.now(), ...details })}\n`);
  }

  /** The entries of one event, or of all, that have these fields. */
  read(event, fields = {}) {
    const unread = Buffer.alloc(fstatSync(this.#file).size - this.#offset);
    readSync(this.#file, unread, { position: this.#offset });
    const whole = unread.subarray(0, unread.lastIndexOf('\n') + 1);
    this.#offset += whole.length;
    for (const line of whole.toString().split('\n').slice(0, -1)) this.#entries.push(JSON.parse(line));
    const wanted = Object.entries(event ? { event, ...fields } : fields);
    return this.#entries.filter((entry) => wanted.every(([key, value]) => entry[key] === value));
  }

  close() {
    closeSync(this.#file);
  }
}
