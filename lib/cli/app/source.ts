import { existsSync } from 'node:fs';
import { usageError } from '../failure.js';
import type { Source } from './boot.js';
import { toDataSourceOptions } from './database-url.js';
import { DEFAULT_MODULE, findModuleFile } from './load-module.js';

export interface SourceFlags {
  url?: string;
  module?: string;
  tablePrefix?: string;
  schema?: string;
}

/** A flag comes first, then QUEUETY_URL, then the default module. */
export function chooseSource({ url, module, tablePrefix, schema }: SourceFlags): Source {
  if (module === undefined) url ??= process.env.QUEUETY_URL || undefined;
  if (url !== undefined) return { database: toDataSourceOptions(url, schema), tablePrefix };
  if (module === undefined && !existsSync(DEFAULT_MODULE))
    throw usageError(`Say where the jobs are with --url, QUEUETY_URL or --module. There is no ${DEFAULT_MODULE} here.`);
  if (tablePrefix !== undefined || schema !== undefined)
    throw usageError("--table-prefix and --schema go with a URL. A module's own options say where its tables are.");
  return { file: findModuleFile(module ?? DEFAULT_MODULE) };
}
