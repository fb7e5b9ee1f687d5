// The package's declarations, as the compiler reads them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript-5.4";
import { root } from "../support/child.js";

const OPTIONS = {
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2022,
  lib: ["lib.es2022.d.ts", "lib.esnext.disposable.d.ts"],
  strict: true,
  types: [],
};

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = Object.entries(exports)
  .filter(([, { types }]) => types)
  .map(([entry, { types }]) => [`colonnade${entry.slice(1)}`, join(root, types)]);

const isOurFile = (path) => !path.slice(root.length).includes("node_modules");
export const isOurs = (node) => isOurFile(node.getSourceFile().fileName);

export const isPrivate = (member) =>
  (member.name !== undefined && ts.isPrivateIdentifier(member.name)) ||
  (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private) !== 0;

const libraries = new Map();

/** `edit` may change the text of each of the package's own files. */
export function declarations(edit = (text) => text) {
  const host = ts.createCompilerHost(OPTIONS);
  host.getSourceFile = (path, version) => {
    const parse = (text) => ts.createSourceFile(path, text, version, true);
    if (isOurFile(path)) return parse(edit(readFileSync(path, "utf8")));
    if (!libraries.has(path)) libraries.set(path, parse(readFileSync(path, "utf8")));
    return libraries.get(path);
  };
  const paths = entries.map(([, path]) => path);
  const program = ts.createProgram(paths, OPTIONS, host);
  const checker = program.getTypeChecker();
  const resolve = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const exported = entries.flatMap(([entry, path]) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(path));
    return (module ? checker.getExportsOfModule(module) : []).map((alias) => {
      const symbol = resolve(alias);
      const isTypeOnly = alias.declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
      const isValue = (symbol.flags & ts.SymbolFlags.Value) !== 0 && !isTypeOnly;
      return { entry, name: alias.name, symbol, isValue };
    });
  });
  return { checker, resolve, exported, entries: entries.map(([entry]) => entry) };
}
