import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { onEngines } from '../support/database.js';
import { anchorsIn, examplesIn, linksIn, pages, root } from './pages.js';

// No database is involved, so one engine's run is enough.
onEngines('sqlite').describe('the examples', () => {
  const examples = pages.flatMap(examplesIn);
  const wrongPayload = { page: 'wrong', line: 10, code: "\nawait queuety.dispatch('send_email', { to: 1 });" };
  const missingImport = { page: 'wrong', line: 0, code: "import 'nestjs-queuety';\nQueuetyModule.forRoot();" };
  let compiled;

  beforeAll(async () => {
    const { compile } = await import('./compile.js');
    compiled = compile([...examples, wrongPayload, missingImport]);
  }, 300_000);

  test.each(examples)('the one at $page:$line compiles', (example) => {
    expect(compiled.errors.get(example)).toEqual([]);
  });

  test('what they share compiles', () => expect(compiled.prelude).toEqual([]));

  test('a wrong one does not', () => {
    expect(compiled.errors.get(wrongPayload)).toEqual([expect.stringMatching(/^wrong:12 .*'number'.*'string'/s)]);
    expect(compiled.errors.get(missingImport)).toEqual([expect.stringContaining("Cannot find name 'QueuetyModule'")]);
  });
});

onEngines('sqlite').describe('the links', () => {
  test.each(pages)('those in %s lead to a file, and to a heading in it', (page) => {
    const isBroken = (link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
    };
    expect(linksIn(page).filter(isBroken)).toEqual([]);
  });
});

test('the README links to every page of the manual', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(pages.filter((page) => page.startsWith('docs/'))));
});
