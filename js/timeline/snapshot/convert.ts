// Turns the saved values of a definition that has changed into those of the present one.

import type { SavedDefinition } from "../../host/addon.js";
import { allocate, copyAs } from "../../host/allocate.js";
import { calling } from "../../schema/errors/check.js";
import { EcsError, isDictionary, show } from "../../schema/errors/index.js";
import type { Codec, NumberArray } from "../../schema/fields/codec.js";
import { GridCodec } from "../../schema/fields/grid.js";
import { EnumCodec } from "../../schema/fields/scalars.js";
import { ListCodec } from "../../schema/fields/sequences.js";
import { codecOfText, typeTextOf } from "../../schema/fields/type-text.js";
import { EVERYTHING_LIVES } from "../../schema/fields/types.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import { damaged, newBytes } from "./bytes.js";
import type { Names } from "./names.js";

/** A saved field that is not dropped, under its new name. */
interface Source {
  /** As the snapshot names it. */
  readonly path: string;
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Whether the present field of that name can take its bytes. */
  readonly isAlike: boolean;
  readonly codec: Codec;
  readonly read: (row: number) => unknown;
}

const mismatch = (message: string) => new EcsError("SNAPSHOT_MISMATCH", message);
const elementOf = (codec?: Codec) => (codec instanceof ListCodec ? codec.element : codec);
const columnOver = (codec: Codec, { buffer, length }: Uint8Array): NumberArray =>
  new codec.Column(buffer, 0, length / codec.Column.BYTES_PER_ELEMENT);

/** Each old member's new value. One that has none stays as it was, or as its key if it is a number. */
function newMembers(old: EnumCodec, path: string, field: FieldInfo | undefined, names: Names) {
  const present = elementOf(field?.codec);
  const now = present instanceof EnumCodec ? present : undefined;
  const byName = new Map(now?.members.map((it, at) => [now.names?.[at] ?? `${it}`, it]));
  const initial = present === field?.codec ? field?.initial : present?.initial;
  const entries = old.members.map((member, at) => {
    const own = old.names?.[at] ?? `${member}`;
    const name = names.of(own, `${path}.`, `${field?.path}.`);
    if (name === undefined) return [member, initial] as const;
    const isNumbered = typeof member === "number" && old.names && now?.names;
    return [member, byName.get(name) ?? (name === own && !isNumbered ? member : name)] as const;
  });
  return new Map<unknown, unknown>(entries);
}

/** Gives what a value of the `old` type becomes, if it holds members of an enum. */
export function memberRenamer(
  old: Codec,
  path: string,
  field: FieldInfo | undefined,
  names: Names,
) {
  const element = elementOf(old);
  const members = element instanceof EnumCodec && newMembers(element, path, field, names);
  return (value: unknown): unknown => {
    if (!members) return value;
    return Array.isArray(value) ? value.map((it) => members.get(it)) : members.get(value);
  };
}

function sourcesOf(saved: SavedDefinition, info: ComponentInfo, values: Uint8Array, names: Names) {
  const sources = new Map<string, Source>();
  let end = 0;
  for (const { name: oldName, typeText, width } of ownFields(saved)) {
    const bytes = copyAs(Uint8Array, values.subarray(end, end + width * saved.rows));
    end += bytes.length;
    const [path, codec] = [`${saved.name}.${oldName}`, codecOfText(typeText, width)];
    if (codec === undefined) throw damaged(`a type for ${path} that cannot be`);
    const name = names.of(oldName, `${saved.name}.`, `${info.name}.`);
    if (name === undefined) continue;
    if (sources.has(name)) throw mismatch(`two fields of ${saved.name} would both become ${name}`);
    const field = info.fields.find((it) => it.name === name);
    const [column, renamed] = [columnOver(codec, bytes), memberRenamer(codec, path, field, names)];
    const read = (row: number) => renamed(codec.load(column, row * codec.cells, EVERYTHING_LIVES));
    const isAlike = !!field && typeTextOf(field.codec) === typeText && !names.reachInto(path);
    sources.set(name, { path, name, bytes, isAlike, codec, read });
  }
  return { sources, targets: values.subarray(end) };
}

/** Without a pair's target. */
export const ownFields = ({ storage, fields }: SavedDefinition) =>
  storage === "relation" ? fields.slice(0, -1) : fields;

/** Whether storing it loses nothing. */
export function survives(codec: Codec, value: unknown): boolean {
  if (!codec.accepts(value)) return false;
  const column = new codec.Column(codec.cells);
  codec.store(column, 0, value);
  const stored = codec.load(column, 0, EVERYTHING_LIVES);
  const isAlike = (a: unknown, b: unknown) => a === b || Object.is(a, b);
  if (typeof value !== "object" || value === null) return isAlike(stored, value);
  return (value as unknown[]).every(
    (it, at) => typeof it !== "number" || isAlike(it, (stored as unknown[])[at]),
  );
}

/** A tilemap's cells keep their places. Only those that hold the default may be cut off. */
function resized({ codec: old, path }: Source, field: FieldInfo, value: unknown, remedy: string) {
  const now = field.codec;
  if (!(old instanceof GridCodec && now instanceof GridCodec)) return value;
  const cells = allocate(Float64Array, now.cells).fill(field.initial as number);
  const [blank] = new old.Column([field.initial as number]);
  (value as NumberArray).forEach((cell, at) => {
    const [x, y] = [at % old.columns, Math.floor(at / old.columns)];
    if (x < now.columns && y < now.rows) cells[y * now.columns + x] = cell;
    else if (!Object.is(cell, blank)) {
      const size = `${now.columns} × ${now.rows}`;
      throw mismatch(`${path} has a cell at (${x}, ${y}), beyond ${size}: use drop, or ${remedy}`);
    }
  });
  return cells;
}

export function migrated(info: ComponentInfo, from: number, old: Record<string, unknown>) {
  const oldKeys = Object.keys(old);
  const values = calling("SNAPSHOT_MISMATCH", `migrate of ${info.name}`, () =>
    info.traits.migrate?.(old, from),
  );
  if (!isDictionary(values) || typeof values.then === "function")
    throw mismatch(`migrate of ${info.name} must return the new values, but gave ${show(values)}`);
  const isKnown = (key: string) =>
    oldKeys.includes(key) || info.fields.some((it) => it.name === key);
  const stranger = Object.keys(values).find((key) => !isKnown(key));
  if (stranger === undefined) return values;
  throw mismatch(`migrate of ${info.name} gave ${show(stranger)}, which is none of its fields`);
}

/** `values` is all rows of one saved field and then of the next. The result is likewise. */
export function convert(
  saved: SavedDefinition,
  info: ComponentInfo,
  values: Uint8Array,
  names: Names,
): Uint8Array[] {
  if (saved.holdsObjects) return [];
  const { sources, targets } = sourcesOf(saved, info, values, names);
  const migrates = info.traits.migrate !== undefined && saved.version < (info.traits.version ?? 0);
  const remedy = `give ${info.name} a higher version and migrate`;
  const lost = [...sources.values()].filter(
    ({ name }) => !info.fields.some((it) => it.name === name),
  );
  if (lost.length > 0 && !migrates) {
    const paths = lost.map(({ path }) => JSON.stringify(path)).join(", ");
    throw mismatch(`${info.name} no longer has ${paths}: use rename or drop, or ${remedy}`);
  }
  const outputs = info.fields.map((field) => {
    const source = sources.get(field.name);
    const bytes = source?.isAlike ? source.bytes : newBytes(field.codec.width * saved.rows);
    return { field, source, bytes, column: columnOver(field.codec, bytes) };
  });
  const work = outputs.filter(({ source }) => migrates || !source?.isAlike);
  for (let row = 0; row < saved.rows && (migrates || work.length > 0); row++) {
    const old = () => Object.fromEntries([...sources].map(([name, { read }]) => [name, read(row)]));
    const given = migrates ? migrated(info, saved.version, old()) : {};
    for (const { field, source, column } of work) {
      const { codec } = field;
      let value = given[field.name];
      if (value !== undefined && !codec.accepts(value))
        throw mismatch(
          `migrate of ${info.name} gave a wrong value: ${field.wrongValue(value).message}`,
        );
      if (value === undefined) {
        value = source ? resized(source, field, source.read(row), remedy) : field.initial;
        if (source && !survives(codec, value)) {
          const type = `t.${codec.kind}, which takes ${codec.wants}`;
          const message = `${source.path} holds ${show(value)}, which would not survive as ${type}`;
          throw mismatch(`${message}: use rename or drop, or ${remedy}`);
        }
      }
      codec.store(column, row * codec.cells, value);
    }
  }
  return [...outputs.map(({ bytes }) => bytes), targets];
}
