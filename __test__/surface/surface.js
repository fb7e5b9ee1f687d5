// Spells out what the declarations promise, by the names that users can write: each export, and each
// member, parameter and case that it leads to. A type that is not exported shows only its contents,
// so it can be renamed, moved, split or inlined.
//
//   World.runSystem(1?): number        its second parameter is an optional number
//   World.spawn(): Entity              its result
import ts from "typescript-5.4";
import { declarations, isOurs, isPrivate } from "./declarations.js";

export const LISTING = new URL("surface.txt", import.meta.url);

const { Instantiable, Object: OBJECT, TypeParameter, Undefined } = ts.TypeFlags;

/** A generic type can give new instances of itself for ever. */
const MAX_DEPTH = 12;

const isDeclaredHere = (symbol) => symbol?.declarations?.some(isOurs) ?? false;

/** Such as `ReactNode`, and unlike TypeScript's own `Omit`. */
const isOfPackage = (symbol) =>
  symbol?.declarations?.every((it) => !isOurs(it) && !it.getSourceFile().hasNoDefaultLib);

/** Phantom types and brands lie under symbols that are not exported. */
const isShown = ({ name, declarations }) =>
  !/^__@(?!iterator|dispose|asyncDispose)/.test(name) &&
  (declarations === undefined || (declarations.some(isOurs) && !declarations.some(isPrivate)));

const isReadonly = ({ declarations = [] }) =>
  declarations.some((it) => ts.getCombinedModifierFlags(it) & ts.ModifierFlags.Readonly) ||
  (declarations.some(ts.isGetAccessor) && !declarations.some(ts.isSetAccessor));

class Speller {
  lines = new Set();
  /** The types that are being spelt, outermost first. */
  #open = [];

  constructor(checker, exported) {
    this.checker = checker;
    this.names = new Map(exported.map(({ symbol, name }) => [symbol, name]));
    // Such as `World`, whose interface lies in another file than the value of that name.
    for (const { symbol, name } of exported) {
      const aliased = checker.getDeclaredTypeOfSymbol(symbol).symbol;
      if (aliased?.name === name) this.names.set(aliased, name);
    }
  }

  contents(path, type) {
    const { checker } = this;
    if (this.#open.includes(type) || this.#open.length > MAX_DEPTH) return;
    this.#open.push(type);
    if (type.isUnionOrIntersection()) this.#cases(path, type);
    else if (type.flags & TypeParameter && type.getConstraint())
      this.#mention(path, type.getConstraint());
    // What these come to is tested in `__test__/types`.
    else if (type.flags & Instantiable) this.#say(path, "generic");
    else if (type.flags & OBJECT) this.#object(path, type);
    else if (type.flags & ts.TypeFlags.UniqueESSymbol) this.#say(path, "unique symbol");
    else this.#say(path, checker.typeToString(type));
    this.#open.pop();
  }

  #say(path, text) {
    this.lines.add(`${path}: ${text}`);
  }

  #mention(path, type) {
    const isInstance = !type.symbol || this.checker.getTypeOfSymbol(type.symbol) !== type;
    const name = this.names.get(type.aliasSymbol) ?? (isInstance && this.names.get(type.symbol));
    if (name) this.#say(path, name);
    else if (isOfPackage(type.aliasSymbol)) this.#say(path, type.aliasSymbol.name);
    else if (!(type.flags & Undefined && /\?\)?$/.test(path))) this.contents(path, type);
  }

  /** A union's `origin` is the union as written, in which exported names are not yet taken apart. */
  #cases(path, { origin, types }) {
    const parts = origin?.types ?? types;
    const isBoolean = (part) => part.flags & ts.TypeFlags.BooleanLiteral;
    const hasBoth = parts.filter(isBoolean).length > 1;
    if (hasBoth) this.#say(path, "boolean");
    for (const part of parts) if (!(hasBoth && isBoolean(part))) this.#mention(path, part);
  }

  #object(path, type) {
    const { checker } = this;
    const isReference = type.objectFlags & ts.ObjectFlags.Reference;
    const parts = isReference ? checker.getTypeArguments(type) : [];
    if (checker.isArrayType(type) || checker.isTupleType(type)) {
      parts.forEach((part, at) => {
        this.#mention(`${path}[${checker.isTupleType(type) ? at : ""}]`, part);
      });
    } else if (isDeclaredHere(type.symbol) || type.objectFlags & ts.ObjectFlags.Mapped) {
      this.#members(path, type);
    } else {
      this.#say(path, type.symbol?.name ?? "object");
      if (parts.length > 0) this.#mention(`${path}<>`, parts[0]);
    }
  }

  #members(path, type) {
    const { checker } = this;
    for (const member of type.getProperties().filter(isShown)) {
      if (member.name === "prototype" && !path.includes("(")) continue;
      const name = member.name.replace(/^__@(\w+)@\d+$/, "[$1]");
      const inner = `${path}.${name}${member.flags & ts.SymbolFlags.Optional ? "?" : ""}`;
      this.#mention(inner, checker.getTypeOfSymbol(member));
      if (isReadonly(member)) this.#say(inner, "readonly");
    }
    for (const index of checker.getIndexInfosOfType(type)) this.#mention(`${path}[]`, index.type);
    for (const it of type.getCallSignatures()) this.#signature(path, it);
    for (const it of type.getConstructSignatures()) this.#signature(`new ${path}`, it);
  }

  #signature(path, signature) {
    const { checker } = this;
    signature.parameters.forEach((parameter, at) => {
      const node = parameter.valueDeclaration;
      const isOptional = node && checker.isOptionalParameter(node);
      const place = `${node?.dotDotDotToken ? "..." : ""}${at}${isOptional ? "?" : ""}`;
      this.#mention(`${path}(${place})`, checker.getTypeOfSymbol(parameter));
    });
    this.#mention(`${path}()`, signature.getReturnType());
  }
}

export function surface(edit) {
  const { checker, exported } = declarations(edit);
  const speller = new Speller(checker, exported);
  for (const { entry, name, symbol, isValue } of exported) {
    const generics = symbol.declarations.find(
      (it) => !ts.isFunctionDeclaration(it),
    )?.typeParameters;
    const places = generics?.map((it, at) => `${at}${it.default ? "?" : ""}`);
    speller.lines.add(`${entry} exports ${isValue ? "value" : "type"} ${name}`);
    // Two entries may have different things of one name.
    const namesakes = exported.filter((it) => it.name === name);
    const meaningOf = (it) =>
      it.flags & ts.SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(it) : it;
    const home = namesakes.find((it) => meaningOf(it.symbol) === meaningOf(symbol));
    const path = home === namesakes[0] ? name : `${home.entry} ${name}`;
    if (places) speller.lines.add(`${path}<${places}>`);
    if (isValue) speller.contents(path, checker.getTypeOfSymbol(symbol));
    if (symbol.flags & ts.SymbolFlags.Type)
      speller.contents(path, checker.getDeclaredTypeOfSymbol(symbol));
  }
  return [...speller.lines].sort();
}
