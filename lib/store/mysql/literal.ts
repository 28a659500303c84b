/** Anything but plain ASCII goes as hexadecimal, which means the same in every `sql_mode` and character set. */
export function literal(value: string | number): string {
  if (typeof value === 'number') return String(value);
  return /[^ -[\]-~]/.test(value)
    ? `_utf8mb4 X'${Buffer.from(value).toString('hex')}'`
    : `_utf8mb4'${value.replaceAll("'", "''")}'`;
}
