import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const manual = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
export const pages = ['README.md', 'CHANGELOG.md', 'sample/README.md', ...manual.map((name) => `docs/${name}`)];

const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;
const read = (page) => readFileSync(join(root, page), 'utf8');
const proseOf = (page) => read(page).replace(FENCED, '');

/** The page's TypeScript blocks, each with the line of its opening fence. */
export function examplesIn(page) {
  const text = read(page);
  return [...text.matchAll(FENCED)]
    .filter(([, language]) => language === 'ts' || language === 'typescript')
    .map(({ 2: code, index }) => ({ page, code, line: text.slice(0, index).split('\n').length }));
}

/** The targets of the page's links and images, except those on other sites. */
export function linksIn(page) {
  return [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target).filter((to) => !/^\w+:/.test(to));
}

/** The anchors that GitHub gives the page's headings. */
export function anchorsIn(page) {
  return [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}
