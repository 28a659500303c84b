const isOnServer = /^(postgres|mysql|mariadb)/.test(process.env.QUEUETY_URL ?? '');
const WITHOUT_DATABASE = ['/test/(types|docs)/', '/test/cli/usage'];

export default {
  // `npm run test:browser` runs the tests that need Chromium.
  testPathIgnorePatterns: ['/node_modules/', 'browser\\.spec', ...(isOnServer ? WITHOUT_DATABASE : [])],
  testRegex: '\\.spec\\.ts$',
  modulePathIgnorePatterns: ['<rootDir>/test/bench', '<rootDir>/dist/cjs/package.json'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^nestjs-queuety$': '<rootDir>/lib/index.ts',
    '^nestjs-queuety/(testing|dashboard)$': '<rootDir>/lib/$1/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '/optional-peers\\.cjs$': '<rootDir>/lib/telemetry/optional-peers.cts',
  },
  transform: {
    '\\.c?ts$': ['ts-jest', { useESM: true, tsconfig: '<rootDir>/test/tsconfig.json' }],
  },
  testTimeout: 60_000,
  // Most tests wait for a database or a process, not for the processor.
  maxWorkers: 3,
};
