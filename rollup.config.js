import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';

// Joins the modules that `nest build` wrote into a few files. Loading them one by one would add 100 ms to an app's boot.

const MODULES = resolve('dist/modules');
const LIBRARY = ['index', 'testing/index', 'dashboard/index'];

/** Adds what is not bundled: the declarations, the one CommonJS module, and the files that are given. */
function copies(files) {
  return {
    name: 'copies',
    renderStart: ({ dir }) => rmSync(dir, { recursive: true, force: true }),
    generateBundle() {
      const names = readdirSync(MODULES, { recursive: true }).filter((name) => /^(?!cli).*\.(d\.c?ts|cjs)$/.test(name));
      const sources = names.map((name) => [name, readFileSync(join(MODULES, name))]);
      for (const [fileName, source] of [...sources, ...Object.entries(files)])
        this.emitFile({ type: 'asset', fileName, source });
    },
  };
}

function build(format, entries, files = {}) {
  return {
    input: Object.fromEntries(entries.map((name) => [name, join(MODULES, `${name}.js`)])),
    external: (id) => id.endsWith('.cjs') || !(id.startsWith('.') || isAbsolute(id)),
    // TypeScript's decorator helpers look for themselves on `this`.
    context: '(undefined)',
    treeshake: false,
    plugins: [copies(files)],
    output: {
      dir: `dist/${format}`,
      format,
      chunkFileNames: '[name].js',
      minifyInternalExports: false,
      hoistTransitiveImports: false,
      esModule: true,
    },
  };
}

export default [
  build('esm', [...LIBRARY, 'cli/main']),
  build('cjs', LIBRARY, { 'package.json': JSON.stringify({ type: 'commonjs' }) }),
];
