import 'reflect-metadata';
import type { Class } from '../handlers/handler.js';
import { parseName, parseObject } from '../job/input.js';
import type { ScheduleOptions, Timing } from '../job/schedule.js';
import { TIMING_PARSERS, toTiming } from './timing.js';

const SCHEDULES = 'queuety:schedules';

export interface ScheduleDeclaration {
  name?: string;
  /** Absent where the class itself is decorated. */
  method?: string;
  timing: Timing;
  payload: unknown;
}

/** Those on the class, and those on its own and inherited methods. */
export function schedulesOf(type: Class): ScheduleDeclaration[] {
  const own = (Reflect.getOwnMetadata(SCHEDULES, type) ?? []) as ScheduleDeclaration[];
  const parent = Object.getPrototypeOf(type) as Class | null;
  const inherited = typeof parent === 'function' ? schedulesOf(parent) : [];
  return [
    ...own,
    ...inherited.filter(({ method }) => method !== undefined && !own.some((mine) => mine.method === method)),
  ];
}

/**
 * Enqueues a job at each tick, exactly once across all processes. Put it on a handler class, or on a method of any
 * provider, which is then called with the payload and the `JobContext`.
 *
 * The schedule's `name` is the handler's, or `Class.method`, by default.
 */
export function QueuetySchedule(options: ScheduleOptions & { name?: string }): ClassDecorator & MethodDecorator {
  return (target: object, key?: string | symbol) => {
    const type = (key === undefined ? target : target.constructor) as Class;
    const method = key === undefined ? undefined : String(key);
    const label = `@QueuetySchedule() on ${type.name}${method ? `.${method}` : ''}`;
    const parsed = parseObject(options, { ...TIMING_PARSERS, name: parseName }, label);
    const declaration: ScheduleDeclaration = {
      name: parsed.name,
      method,
      timing: toTiming(parsed, label),
      payload: parsed.payload,
    };
    Reflect.defineMetadata(
      SCHEDULES,
      [...((Reflect.getOwnMetadata(SCHEDULES, type) ?? []) as unknown[]), declaration],
      type,
    );
  };
}
