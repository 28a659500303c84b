// A bundler forgives a missing package only where it is required directly inside a `try`, so this one file is CommonJS
// in both builds.
/* eslint-disable @typescript-eslint/no-require-imports */

export function requirePromClient(): { loaded?: unknown; error?: unknown } {
  try {
    return { loaded: require('prom-client') };
  } catch (error) {
    return { error };
  }
}

export function requireOpenTelemetry(): unknown {
  try {
    return require('@opentelemetry/api');
  } catch {
    return undefined;
  }
}
