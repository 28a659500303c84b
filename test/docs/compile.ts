import { join } from 'node:path';
import ts from 'typescript';
import { root } from './pages.js';

const PRELUDE = join(root, 'test/docs/prelude.ts');

/** Compiles the examples as one program, each as a module. Gives each one's errors, as `page:line message`. */
export function compile(examples) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  // An app's own settings: Nest's template does not ask for `override`.
  const options = { ...ts.parseJsonConfigFileContent(config, ts.sys, root).options, noImplicitOverride: false };
  const sources = new Map();
  const host = cachingHost(options, sources);

  const shared = exportsOf(ts.createProgram([PRELUDE], options, host));
  const files = examples.map(({ code }, index) => {
    const file = join(root, `test/docs/example-${index}.ts`);
    sources.set(file, `${code}\nimport { ${missingNames(code, shared).join(', ')} } from './prelude.js';`);
    return file;
  });

  const program = ts.createProgram([PRELUDE, ...files], options, host);
  const errorsIn = (file, { page, line }) =>
    ts.getPreEmitDiagnostics(program, program.getSourceFile(file)).map(({ file: source, start, messageText }) => {
      const offset = source ? source.getLineAndCharacterOfPosition(start).line + 1 : 0;
      return `${page}:${line + offset} ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
    });
  return {
    prelude: errorsIn(PRELUDE, { page: 'prelude.ts', line: 0 }),
    errors: new Map(examples.map((example, index) => [example, errorsIn(files[index], example)])),
  };
}

/** Parses each file once, and reads those in `sources` from there. */
function cachingHost(options, sources) {
  const host = ts.createCompilerHost(options);
  const { getSourceFile, readFile } = host;
  const parsed = new Map();
  host.readFile = (name) => sources.get(name) ?? readFile(name);
  host.getSourceFile = (name, ...rest) => parsed.get(name) ?? parsed.set(name, getSourceFile(name, ...rest)).get(name);
  return host;
}

function exportsOf(program) {
  const checker = program.getTypeChecker();
  const prelude = program.getSourceFile(PRELUDE);
  return checker.getExportsOfModule(checker.getSymbolAtLocation(prelude)).map((symbol) => {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    return {
      name: symbol.name,
      isType: !(target.flags & ts.SymbolFlags.Value),
      isFromPackage: target.declarations[0].getSourceFile() !== prelude,
    };
  });
}

/** The prelude's names that the example does not declare. One that shows any imports must show all of them. */
function missingNames(code, shared) {
  const { statements } = ts.createSourceFile('example.ts', code, ts.ScriptTarget.Latest);
  const showsImports = statements.some(ts.isImportDeclaration);
  const declared = statements
    .flatMap((statement) => (ts.isVariableStatement(statement) ? statement.declarationList.declarations : statement))
    .map((declaration) => declaration.name?.text);
  return shared
    .filter(({ name, isFromPackage }) => !declared.includes(name) && !(showsImports && isFromPackage))
    .map(({ name, isType }) => (isType ? `type ${name}` : name));
}
