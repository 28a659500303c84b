import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Each folder of lib/, and the ones that it may import. The files at the top, cli/ and dashboard/ may import any. */
const LAYERS = {
  job: [],
  store: ['job'],
  handlers: ['job', 'store'],
  middleware: ['job'],
  dispatch: ['job', 'store', 'handlers'],
  worker: ['job', 'store', 'handlers'],
  inspect: ['job', 'store', 'handlers'],
  telemetry: ['job', 'handlers'],
  schedules: ['job', 'store', 'handlers', 'dispatch'],
  testing: ['job', 'handlers', 'dispatch'],
};

const ONLY_STORE_HOLDS_SQL = {
  regex: '/store/(sql\\.js|dialect\\.js|postgres/|mysql/|sqlite/)',
  message: 'Only store/ holds SQL or knows which database answered.',
};

function importRules(layer) {
  const others = [...Object.keys(LAYERS), 'cli', 'dashboard'].filter(
    (name) => name !== layer && !LAYERS[layer].includes(name),
  );
  const upwards = {
    regex: `^(\\.\\./)+((${others.join('|')})/|(index|runtime|queuety\\.\\w+)\\.js)`,
    message: `${layer}/ may import only: ${LAYERS[layer].join(', ') || 'itself'}.`,
  };
  return {
    files: [`lib/${layer}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns: [upwards, ONLY_STORE_HOLDS_SQL] }] },
  };
}

export default defineConfig(
  { ignores: ['**/dist', '**/node_modules', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,cts}'], extends: [ts.configs.recommended] },
  {
    files: ['lib/**/*.ts', 'sample/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ['lib/**'], rules: { 'no-restricted-imports': ['error', { patterns: [ONLY_STORE_HOLDS_SQL] }] } },
  Object.keys(LAYERS).map(importRules),
);
