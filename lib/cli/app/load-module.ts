import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { DynamicModule, Type } from '@nestjs/common';
import { CommandError, failedTo } from '../failure.js';

export const DEFAULT_MODULE = 'dist/app.module.js';

export type RootModule = Type | DynamicModule;

/** What `--module` names: `path`, or `path#ExportName`. */
export interface ModuleFile {
  /** As it was given, for messages. */
  name: string;
  path: string;
  exportName?: string;
}

export function findModuleFile(given: string): ModuleFile {
  const [, name = given, exportName] = /^(.+)#([\w$]+)$/.exec(given) ?? [];
  const path = resolve(name);
  if (existsSync(path)) return { name, path, exportName };
  throw new CommandError(`Cannot find ${name}. Build the app, or give the path of its root module with --module.`);
}

/** Takes the export that was named, or else `AppModule`, the default export or the only module in the file. */
export async function loadModule({ name, path, exportName }: ModuleFile): Promise<RootModule> {
  const loaded = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw failedTo(`load ${name}`, error);
  })) as { default?: object };
  // A CommonJS file's exports are its default export, and Node detects only some of them by name.
  const exports: Record<string, unknown> = { ...loaded, ...(isModule(loaded.default) ? {} : loaded.default) };
  const modules = [...new Set(Object.values(exports).filter(isModule))];
  const candidates = exportName
    ? [exports[exportName]]
    : [exports.AppModule, exports.default, modules.length === 1 && modules[0]];
  const root = candidates.find(isModule);
  if (root) return root;
  const names = Object.keys(exports).filter((key) => isModule(exports[key]));
  throw new CommandError(
    names.length === 0
      ? `${name} exports no Nest module. Give --module the file that exports the app's root module.`
      : `${name} exports no module named ${exportName ?? 'AppModule'}. Choose one of ${names.join(', ')}, as in --module ${name}#${names[0]}.`,
  );
}

function isModule(value: unknown): value is RootModule {
  if (typeof value === 'function') return Reflect.hasMetadata('imports', value);
  return typeof (value as Partial<DynamicModule> | null | undefined)?.module === 'function';
}
