import { join } from 'node:path';
import ts from 'typescript';

/** Where `any` stands in the declarations that the package's entry points reach, and how many files that is. */
export function findAny(packageFolder) {
  const entries = ['esm', 'cjs'].flatMap((build) =>
    ['', 'testing', 'dashboard'].map((entry) => join(packageFolder, 'dist', build, entry, 'index.d.ts')),
  );
  const files = ts
    .createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [], noLib: true })
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(join(packageFolder, 'dist')));
  const places = [];
  for (const file of files) {
    const visit = (node) => {
      if (node.kind === ts.SyntaxKind.AnyKeyword)
        places.push(`${file.fileName}:${file.getLineAndCharacterOfPosition(node.end).line + 1}`);
      ts.forEachChild(node, visit);
    };
    visit(file);
  }
  return { places, fileCount: files.length };
}
