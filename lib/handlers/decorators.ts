import 'reflect-metadata';
import { Injectable } from '@nestjs/common';
import { QueuetyError } from '../job/errors.js';
import { parseName, parseObject, type Parser, show } from '../job/input.js';
import type { JobContext } from '../job/job-context.js';
import { isHookName } from '../job/job-options.js';
import type { Class, HandlerClass, HandlerConfig, PayloadOf, QueuetyJobs } from './handler.js';
import { SETTING_PARSERS, type Settings } from './settings.js';

// String and global keys, so that the ESM and CommonJS builds see each other's classes.
const DECLARATION = 'queuety:declaration';
const JOB_CLASSES = Symbol.for('queuety.jobClasses');

export interface Declaration {
  name: string;
  isJobClass: boolean;
  settings: Settings;
}

/** Every class with `@QueuetyJob()` that this process has loaded, by name. */
export const jobClasses = ((globalThis as { [JOB_CLASSES]?: Map<string, Class> })[JOB_CLASSES] ??= new Map<
  string,
  Class
>());

export const parseHandlerName: Parser<string> = (value, label) => {
  const name = parseName(value, label);
  if (isHookName(name))
    throw new QueuetyError(`${label} (${show(name)}) starts with 'queuety:', which is reserved. Choose another.`);
  return name;
};

/** A subclass does not inherit it. */
export function declarationOf(type: unknown): Declaration | undefined {
  return typeof type === 'function'
    ? (Reflect.getOwnMetadata(DECLARATION, type) as Declaration | undefined)
    : undefined;
}

type ClassFor<Name> = Name extends keyof QueuetyJobs
  ? Class<{ handle: (payload: QueuetyJobs[Name], job: JobContext<QueuetyJobs[Name]>) => unknown }>
  : HandlerClass;

/**
 * Makes a provider the handler of the jobs named `name`. List the class in a module's `providers`.
 *
 * @example
 * \@QueuetyHandler('send_email', { queue: 'emails', maxAttempts: 5 })
 * export class SendEmailHandler implements Handler<SendEmail> {
 *   async handle(payload: SendEmail, job: JobContext) {}
 * }
 */
export function QueuetyHandler<const Name extends string, Payload = PayloadOf<Name>>(
  name: Name,
  config?: HandlerConfig<Payload>,
): (type: ClassFor<Name>) => void {
  return (type: Class) => {
    const declaration: Declaration = {
      name: parseHandlerName(name, `The name in @QueuetyHandler() on ${type.name}`),
      isJobClass: false,
      settings: parseObject(config, SETTING_PARSERS, `the config of ${type.name}`),
    };
    Reflect.defineMetadata(DECLARATION, declaration, type);
    // Leave alone a scope that the class's own @Injectable() has set.
    if (!Reflect.hasMetadata('__injectable__', type)) Injectable()(type);
  };
}

/**
 * Makes a class that extends `Dispatchable` a job. It is not a provider: a worker only has to import its file.
 *
 * @param name What is stored with each job. The class's name by default, so give one if the class may be renamed or minified.
 */
export function QueuetyJob(name?: string): (type: Class<{ handle: (job: JobContext) => unknown }>) => void {
  return (type) => {
    const stored = parseHandlerName(name ?? type.name, `The name in @QueuetyJob() on ${type.name}`);
    const other = jobClasses.get(stored);
    // The same source again is one file that was loaded twice.
    if (other && (other.name !== type.name || String(other) !== String(type))) {
      throw new QueuetyError(
        `Two job classes (${other.name} and ${type.name}) are both named ${show(stored)}. Give one its own name: @QueuetyJob('another_name').`,
      );
    }
    Reflect.defineMetadata(DECLARATION, { name: stored, isJobClass: true, settings: {} } satisfies Declaration, type);
    jobClasses.set(stored, type);
  };
}
