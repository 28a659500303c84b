import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newFolder, run, versionInCheckout } from './workspace.js';

const nestPackages = (range) =>
  ['common', 'core', 'platform-express', 'testing', 'typeorm'].map((name) => `@nestjs/${name}@${range}`);

export const STACKS = {
  current: {
    packages: [...nestPackages('12'), 'typeorm@1', 'typescript@~6.0'],
    compilerOptions: { module: 'nodenext' },
  },
  // The lowest TypeORM that the peer range allows, and the module resolution that knows nothing of `exports`.
  oldest: {
    packages: [...nestPackages('11'), 'typeorm@0.3.26', 'typescript@~5.7'],
    compilerOptions: { module: 'commonjs', moduleResolution: 'node10' },
  },
};

const DRIVERS = ['better-sqlite3', 'pg', 'mysql2'];
const TOOLS = ['reflect-metadata', 'rxjs', '@types/node@20', 'jest@30', '@jest/globals@30', 'ts-jest@29', 'esbuild'];

/** A copy of ../app outside the checkout, with its own dependencies. */
export class FreshApp {
  folder = newFolder();

  constructor({ stack, type, node = process.execPath }) {
    Object.assign(this, { stack, type, node });
  }

  async create(source) {
    const isEsm = this.type === 'module';
    const tsJest = isEsm ? { useESM: true, tsconfig: { module: 'esnext', moduleResolution: 'bundler' } } : {};
    cpSync(new URL('../app', import.meta.url), this.folder, { recursive: true });
    this.#write('package.json', {
      name: 'fresh-app',
      private: true,
      type: this.type,
      jest: {
        roots: ['src'],
        extensionsToTreatAsEsm: isEsm ? ['.ts'] : [],
        moduleNameMapper: { '^(\\./jobs)\\.js$': '$1' },
        transform: { '\\.ts$': ['ts-jest', tsJest] },
      },
    });
    this.#write('tsconfig.json', {
      compilerOptions: {
        ...this.stack.compilerOptions,
        target: 'es2023',
        types: ['node'],
        rootDir: 'src',
        outDir: 'dist',
        strict: true,
        skipLibCheck: true,
        isolatedModules: true,
        esModuleInterop: true,
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
      },
      include: ['src'],
    });
    // Version 13 ships its binaries, but does not run on Node 20.
    const sqlite = this.node === process.execPath ? versionInCheckout('better-sqlite3') : '13';
    await this.install(...this.stack.packages, ...TOOLS, `better-sqlite3@${sqlite}`, 'pg', 'mysql2');
    await this.install(source);
    await this.bin('tsc', []);
  }

  install(...packages) {
    return this.run('npm', ['install', '--strict-peer-deps', '--prefer-offline', ...packages]);
  }

  run(command, args, options) {
    return run(command, args, { cwd: this.folder, node: this.node, ...options });
  }

  bin(name, args, env) {
    return this.run(join(this.folder, 'node_modules/.bin', name), args, { env });
  }

  /** Gives a bundle of the app, in a folder where only the database drivers are installed. */
  async bundle() {
    const folder = newFolder();
    mkdirSync(join(folder, 'node_modules'));
    for (const name of DRIVERS)
      symlinkSync(join(this.folder, 'node_modules', name), join(folder, 'node_modules', name));
    const [format, file] = this.type === 'module' ? ['esm', 'main.mjs'] : ['cjs', 'main.cjs'];
    await this.run(this.node, ['bundle.mjs', format, join(folder, file)]);
    return join(folder, file);
  }

  #write(file, json) {
    writeFileSync(join(this.folder, file), JSON.stringify(json));
  }
}
