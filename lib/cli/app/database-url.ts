import type { DataSourceOptions } from 'typeorm';
import { usageError } from '../failure.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** No error here repeats the URL: in a malformed one, there is no telling which part is the password. */
export function toDataSourceOptions(text: string, schema?: string): DataSourceOptions {
  const options = parse(text.trim());
  if (schema === undefined) return options;
  if (options.type === 'postgres') return { ...options, schema };
  throw usageError('--schema is only for PostgreSQL. For any other database, the URL says where the tables are.');
}

function parse(text: string): DataSourceOptions {
  const path = /^sqlite:(?:\/\/)?(.*)$/is.exec(text)?.[1];
  if (path === '') throw usageError('The database URL names no file. Write it as sqlite:path/to/file.');
  if (path) return { type: 'better-sqlite3', database: path };

  const scheme = /^(postgres|postgresql|mysql|mariadb):\/\//i.exec(text)?.[1]?.toLowerCase();
  if (!scheme) throw usageError('The database URL must start with postgres://, mysql://, mariadb:// or sqlite:.');
  const { url, ...parts } = takeApart(text);
  if (scheme !== 'mysql' && scheme !== 'mariadb')
    return { type: 'postgres', url: url.href, connectTimeoutMS: CONNECT_TIMEOUT_MS };
  if (!parts.database) throw usageError(`The database URL names no database. Write it as ${scheme}://user@host/name.`);
  // TypeORM would drop the URL's parameters, such as `ssl`. The driver reads them from `uri`.
  return { type: scheme, ...parts, connectTimeout: CONNECT_TIMEOUT_MS, extra: url.search ? { uri: url.href } : {} };
}

function takeApart(text: string) {
  const malformed = usageError(
    'The database URL is malformed. Check its host and port, and percent-encode any of @ / ? # % in its password.',
  );
  try {
    const url = new URL(text);
    // An @ after the host means that a part of the password was taken for the host.
    if ((url.pathname + url.search + url.hash).includes('@')) throw malformed;
    return {
      url,
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port) || undefined,
      username: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      database: decodeURIComponent(url.pathname.slice(1)),
    };
  } catch {
    throw malformed;
  }
}
