const TLS_FIELDS = [
  'ca',
  'cert',
  'key',
  'pfx',
  'crl',
  'passphrase',
  'ciphers',
  'servername',
  'minVersion',
  'maxVersion',
  'rejectUnauthorized',
  'verifyIdentity',
];

/** The fields of a driver's configuration that are set and that can be sent to a thread. */
export function cloneableFields(config: object, names: readonly string[]): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  for (const name of names) {
    const value = (config as Record<string, unknown>)[name];
    if (value === undefined || typeof value === 'function') continue;
    const isTls = name === 'ssl' && typeof value === 'object' && value !== null;
    fields[name] = isTls ? cloneableFields(value, TLS_FIELDS) : value;
  }
  return fields;
}
