// Spells out what the declarations promise: the exports, and every type that those mention.
// Each member, overload and case has a line, so that adding one changes no other.
import { relative } from "node:path";
import ts from "typescript-5.4";
import { root } from "../support/child.js";
import { declarations, isOurs, isPrivate } from "./declarations.js";

export const LISTING = new URL("surface.txt", import.meta.url);

const printer = ts.createPrinter({ removeComments: true });

/** On one line, and alike wherever the declarations' files are. */
const print = (node) =>
  printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/import\("[^"]*"\)\./g, "")
    .replace(/^(export )?(declare )?|;$/g, "")
    .replace(/\s+/g, " ");

const isNamed = (node) =>
  ts.isInterfaceDeclaration(node) ||
  ts.isClassDeclaration(node) ||
  ts.isTypeAliasDeclaration(node) ||
  ts.isEnumDeclaration(node) ||
  ts.isFunctionDeclaration(node) ||
  ts.isVariableDeclaration(node);

const membersOf = (node) =>
  node.members.filter((it) => !isPrivate(it)).map((it) => `{ ${print(it)} }`);

function partsOfType(type) {
  if (ts.isUnionTypeNode(type)) return type.types.map((it) => `| ${print(it)}`);
  if (ts.isIntersectionTypeNode(type)) return type.types.flatMap(partsOfType);
  if (ts.isTypeLiteralNode(type)) return membersOf(type);
  return [`= ${print(type)}`];
}

function linesOf(node) {
  if (ts.isFunctionDeclaration(node)) return [print(node)];
  if (ts.isVariableDeclaration(node)) return [`const ${print(node)}`];
  const name = node.name.text;
  const kind = ts.isClassDeclaration(node) ? "class" : "type";
  const generics = node.typeParameters ? `<${node.typeParameters.map(print).join(", ")}>` : "";
  const parts = ts.isTypeAliasDeclaration(node)
    ? partsOfType(node.type)
    : [...(node.heritageClauses ?? []).map(print), ...membersOf(node)];
  return [`${kind} ${name}${generics}`, ...parts.map((part) => `${kind} ${name} ${part.trim()}`)];
}

/** Such as `schema`. Two folders may each have a type of one name. */
const folderOf = (node) => relative(root, node.getSourceFile().fileName).split(/[\\/]/)[1];

export function surface(edit) {
  const { checker, resolve, exported } = declarations(edit);
  const reached = new Set();
  const reach = (symbol) => {
    for (const node of symbol.declarations ?? [])
      if (isNamed(node) && isOurs(node)) reached.add(node);
  };
  const visit = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) reach(resolve(symbol));
    ts.forEachChild(node, visit);
  };
  for (const { symbol } of exported) reach(symbol);
  // A set's loop takes in what is added meanwhile.
  for (const node of reached) visit(node);
  const lines = [
    ...exported.map((it) => `${it.entry} exports ${it.isValue ? "value" : "type"} ${it.name}`),
    ...[...reached].flatMap((node) => linesOf(node).map((line) => `${folderOf(node)}: ${line}`)),
  ];
  return [...new Set(lines)].sort();
}
