// Bundles the compiled app into one minified file: node bundle.mjs esm|cjs <file>
import { build } from 'esbuild';

const [format, outfile] = process.argv.slice(2);

await build({
  entryPoints: ['dist/main.js'],
  outfile,
  format,
  bundle: true,
  platform: 'node',
  minify: true,
  keepNames: true,
  logLevel: 'error',
  banner: {
    js:
      format === 'esm'
        ? "import * as nodeModule from 'node:module'; const require = nodeModule.createRequire(import.meta.url);"
        : '',
  },
  external: [
    // The watchdog thread loads the driver by name.
    'better-sqlite3',
    'pg',
    'mysql2',
    // What Nest and TypeORM load only when it is used. Queuety's own optional peers must need no entry here.
    '@nestjs/microservices',
    '@nestjs/websockets',
    'class-transformer',
    'class-validator',
    'expo-sqlite',
  ],
});
