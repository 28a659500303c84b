import { DELAYED_LINE } from './lanes.js';
import { readJson } from './rows.js';

/** Keeps a message under PostgreSQL's 8,000 bytes. */
const MAX_LANES_IN_MESSAGE = 150;

type Message = { lanes?: [number, number][] } & Partial<Pick<Wake, 'survey' | 'limits' | 'stop'>>;

/** What a committed change may mean to workers. Only ever a hint: polling alone finds all of it. */
export class Wake {
  /** Lanes that have new due jobs, each with the lowest such id. */
  readonly lanes = new Map<number, number>();
  /** There is something new that only a survey shows: a delay, a dependency, a schedule, a resumed queue. */
  survey = false;
  /** A part of some limit was freed. */
  limits = false;
  /** A running job was cancelled or deleted. */
  stop = false;
  /** A job ended. Not sent to other processes. */
  ended = false;

  static fromMessage(text: string): Wake {
    const { lanes, survey, limits, stop } = readJson<Message>(text, {});
    const wake = Object.assign(new Wake(), { survey: !!survey, limits: !!limits, stop: !!stop });
    for (const pair of Array.isArray(lanes) ? lanes : []) {
      if (Array.isArray(pair) && pair.length === 2 && pair.every(Number.isSafeInteger)) wake.addJob(...pair);
    }
    return wake;
  }

  get concernsWorkers(): boolean {
    return this.lanes.size > 0 || this.survey || this.limits || this.stop;
  }

  addJob(line: number | null, id: number): void {
    if (line === DELAYED_LINE) this.survey = true;
    else if (line !== null && id < (this.lanes.get(line) ?? Infinity)) this.lanes.set(line, id);
  }

  merge(other: Wake): this {
    for (const [lane, id] of other.lanes) this.addJob(lane, id);
    this.survey ||= other.survey;
    this.limits ||= other.limits;
    this.stop ||= other.stop;
    this.ended ||= other.ended;
    return this;
  }

  toMessage(): string {
    const { survey, limits, stop } = this;
    const tooMany = this.lanes.size > MAX_LANES_IN_MESSAGE;
    const message: Message = tooMany
      ? { survey: true, limits: true, stop }
      : { lanes: [...this.lanes], survey, limits, stop };
    return JSON.stringify(message);
  }
}
