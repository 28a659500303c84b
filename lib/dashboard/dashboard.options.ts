import type { CanActivate, ModuleMetadata, Type } from '@nestjs/common';
import { QueuetyError } from '../job/errors.js';
import { parseBoolean, parseFunction, parseObject, type Parser, refuse } from '../job/input.js';

type Guard = Type<CanActivate> | CanActivate;
type Import = NonNullable<ModuleMetadata['imports']>[number];

/** The options of `QueuetyDashboardModule.forRoot()`. */
export interface QueuetyDashboardOptions {
  /** Where the dashboard is mounted, below the app's global prefix. `'/queuety'` by default. */
  path?: string;
  /** Who may use it: classes or instances, as `@UseGuards()` takes them. At least one is needed, and all must agree. */
  guards: Guard[];
  /** Shows everything, and refuses every change. */
  readOnly?: boolean;
  /** The modules that export what the guards inject. */
  imports?: Import[];
  /** Put on the dashboard's controller, for guards that read metadata: `[Roles('admin')]`. */
  decorators?: ClassDecorator[];
}

function listOf<T>(parse: Parser<T>): Parser<T[]> {
  return (value, label) =>
    Array.isArray(value) ? value.map((each) => parse(each, `Each of ${label}`)) : refuse(label, 'an array', value);
}

const parseGuard: Parser<Guard> = (value, label) =>
  typeof value === 'function' || typeof (value as Partial<CanActivate> | null)?.canActivate === 'function'
    ? (value as Guard)
    : refuse(label, 'a guard class, or an object with canActivate()', value);

const parsePath: Parser<string> = (value, label) =>
  typeof value === 'string' && /^[\w./~-]*$/.test(value) ? value : refuse(label, "a path such as '/queuety'", value);

const PARSERS = {
  path: parsePath,
  guards: listOf(parseGuard),
  readOnly: parseBoolean,
  imports: listOf((value) => value as Import),
  decorators: listOf(parseFunction<ClassDecorator>),
};

export function toDashboardSettings(options: unknown): Required<QueuetyDashboardOptions> {
  const { guards, ...rest } = parseObject(options, PARSERS, 'the options of QueuetyDashboardModule');
  if (!guards?.length) {
    throw new QueuetyError(
      'QueuetyDashboardModule needs at least one guard, since it shows payloads and can delete jobs. Pass guards: [AdminGuard] to forRoot().',
    );
  }
  return { path: '/queuety', readOnly: false, imports: [], decorators: [], guards, ...rest };
}
