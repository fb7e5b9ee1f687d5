// Lists what the declarations offer: each export of each entry point, its members and its arity.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript-5.4";
import { root } from "../support/child.js";

const isOurs = (symbol) =>
  symbol.declarations?.some((it) => !it.getSourceFile().fileName.includes("node_modules"));
const isHidden = ({ name, declarations }) =>
  name.startsWith("__") ||
  name.startsWith("#") ||
  ts.getCombinedModifierFlags(declarations[0]) & ts.ModifierFlags.Private;

/** Such as `(1-2)`: the fewest and the most arguments of any of its signatures. */
function arityOf(type) {
  const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
  if (signatures.length === 0) return "";
  const most = signatures.map((it) =>
    it.declaration && ts.hasRestParameter(it.declaration) ? Infinity : it.parameters.length,
  );
  return `(${Math.min(...signatures.map((it) => it.minArgumentCount))}-${Math.max(...most)})`;
}

export function surface() {
  const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const entries = Object.entries(exports).filter(([, { types }]) => types);
  const paths = entries.map(([, { types }]) => join(root, types));
  const options = {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
    strict: true,
    types: [],
  };
  const program = ts.createProgram(paths, options);
  const checker = program.getTypeChecker();
  const lines = entries.flatMap(([entry], at) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(paths[at]));
    return (module ? checker.getExportsOfModule(module) : []).flatMap((exported) => {
      const symbol =
        exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const [value, declared] = [
        checker.getTypeOfSymbol(symbol),
        checker.getDeclaredTypeOfSymbol(symbol),
      ];
      const name = `colonnade${entry.slice(1)} ${exported.name}`;
      const members = [value, declared].flatMap((type) => type.getProperties());
      const shown = members.filter((it) => isOurs(it) && !isHidden(it));
      return [
        name + arityOf(value),
        ...shown.map(
          (it) =>
            `${name}.${it.name}${arityOf(checker.getNonNullableType(checker.getTypeOfSymbol(it)))}`,
        ),
      ];
    });
  });
  return `${[...new Set(lines)].sort().join("\n")}\n`;
}
