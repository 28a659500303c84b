import 'reflect-metadata';
import type { Class } from '../handlers/handler.js';
import { inlineContext } from '../handlers/inline-context.js';
import type { Providers } from '../handlers/providers.js';
import { andThen } from '../handlers/registration.js';
import { EVENT_NAMES, type JobEvents, type QueuetyEvent, type QueuetyEventName } from '../job/events.js';
import { oneOf } from '../job/input.js';

const LISTENERS = 'queuety:listeners';

interface Listening {
  name: QueuetyEventName;
  method: string | symbol;
}

function listenersOf(type: Class): Listening[] {
  return (Reflect.getMetadata(LISTENERS, type) ?? []) as Listening[];
}

/** Calls a provider's method with a `QueuetyEvent` for each such event in this process. One that throws harms no job. */
export function OnQueuetyEvent(event: QueuetyEventName): MethodDecorator {
  return (target, method) => {
    const type = target.constructor as Class;
    const name = oneOf(EVENT_NAMES)(event, `The event in @OnQueuetyEvent() on ${type.name}`);
    const others = listenersOf(type).filter((other) => other.name !== name || other.method !== method);
    Reflect.defineMetadata(LISTENERS, [...others, { name, method }], type);
  };
}

export function subscribeListeners(providers: Providers, events: JobEvents): void {
  for (const { type, supply } of providers.distinct()) {
    for (const { name, method } of listenersOf(type)) {
      events.on(name, (event) => {
        const { id, handler, queue, payload } = event.job;
        const listener = supply(inlineContext(handler, { id, queue, payload }));
        return andThen(listener, (instance) =>
          (instance as Record<typeof method, (event: QueuetyEvent) => unknown>)[method]!(event),
        );
      });
    }
  }
}
