// One definition of exported data, on its way into a world that may know it in another form.
import { calling } from "../../schema/errors/check.js";
import { checkInteger, isDictionary, show } from "../../schema/errors/index.js";
import type { Codec } from "../../schema/fields/codec.js";
import { codecOfSpelling, typeTextOf } from "../../schema/fields/type-text.js";
import type { ComponentInfo, FieldInfo, Packed } from "../../schema/info.js";
import { pairOf } from "../../schema/relations.js";
import { loadObject } from "../../schema/saved-objects.js";
import { memberRenamer, migrated, survives } from "../snapshot/convert.js";
import type { Names } from "../snapshot/names.js";
import { mismatch, objectAt, pathTo, within, wrong } from "./format.js";
import { type EntityAt, savedAt, valueAt } from "./values.js";

/** How one of the data's fields is read, and what it is called here. */
interface Source {
  readonly name: string;
  /** What its key adds to a path. */
  readonly step: string;
  readonly field: FieldInfo | undefined;
  /** Whether whatever `read` gives fits that field. */
  readonly isAlike: boolean;
  read(path: string, json: unknown): unknown;
}

const family = (kind: unknown) => (kind === "tag" ? "component" : kind);

export class Incoming {
  readonly #types = new Map<string, Codec>();
  /** By the data's names. A dropped field has none. */
  readonly #sources = new Map<string, Source | undefined>();
  /** The data's version, if `migrate` must be called. */
  readonly #from: number | undefined;

  /** `described` is what the data says of the definition, which it calls `name`. */
  constructor(
    readonly info: ComponentInfo,
    private readonly name: string,
    described: unknown = {},
    private readonly names: Names,
    private readonly entityAt: EntityAt,
  ) {
    const path = pathTo("data.definitions", name);
    const { version: own = 0, migrate } = info.traits;
    const {
      kind = info.kind,
      version,
      fields = {},
    } = objectAt(path, described, ["kind", "version", "fields"]);
    if (family(kind) !== family(info.kind))
      throw mismatch(
        path,
        `it was saved as one kind (${show(kind)}) and is another here (${info.kind}): use drop`,
      );
    // Guessing would migrate twice, or not at all.
    if (version === undefined && migrate !== undefined)
      throw mismatch(
        path,
        `${info.name} has migrate, so give the version that the data was written for, such as { "version": ${own} }`,
      );
    const from = checkInteger(version ?? own, `${path}.version`, 0, 2 ** 32 - 1, "INVALID_VALUE");
    if (from > own)
      throw mismatch(path, `it has version ${from}, but here only ${own}: run the newer code`);
    this.#from = migrate !== undefined && from < own ? from : undefined;
    for (const [key, type] of Object.entries(objectAt(`${path}.fields`, fields))) {
      const codec = codecOfSpelling(type);
      if (codec === undefined || codec.kind === "tilemap")
        throw wrong(pathTo(`${path}.fields`, key), 'a type, such as "f32" or ["string", 32]', type);
      this.#types.set(key, codec);
    }
  }

  bundlesAt(path: string, json: unknown): Packed[] {
    const { info } = this;
    if (info.kind === "object") return [this.#objectAt(path, json)];
    if (info.kind !== "relation") return [this.#valuesAt(path, json)];
    if (!Array.isArray(json)) return [this.#pairAt(path, json)];
    const pairs = Array.from(json, (it, at) => this.#pairAt(`${path}[${at}]`, it));
    if (info.traits.exclusive && pairs.length > 1)
      throw wrong(path, `one target, as ${info.name} is exclusive`, json);
    if (new Set(pairs.map(({ pair }) => pair?.target)).size === pairs.length) return pairs;
    throw wrong(path, "a list in which each target stands once", json);
  }

  #objectAt(path: string, json: unknown): Packed {
    const [{ info }, from, saved] = [this, this.#from, savedAt(path, json)];
    const { load, migrate } = info.traits;
    if (load === undefined)
      throw mismatch(path, `${info.name} has no load here: give it one, or use drop`);
    return within(path, () => {
      const current =
        from === undefined
          ? saved
          : calling("SNAPSHOT_MISMATCH", `migrate of ${info.name}`, () => migrate?.(saved, from));
      return info.adopting(loadObject(info, current));
    });
  }

  #pairAt(path: string, json: unknown): Packed {
    if (!isDictionary(json))
      return pairOf(this.info, this.entityAt(path, json), this.#valuesAt(path, {}));
    const { target, values = {} } = objectAt(path, json, ["target", "values"]);
    return pairOf(
      this.info,
      this.entityAt(`${path}.target`, target),
      this.#valuesAt(`${path}.values`, values),
    );
  }

  #valuesAt(path: string, json: unknown): Packed {
    const [{ info }, from] = [this, this.#from];
    const object = objectAt(path, json);
    const read: { source: Source; at: string; value: unknown }[] = [];
    for (const key of Object.keys(object)) {
      const source = this.#sourceOf(key);
      if (source === undefined || object[key] === undefined) continue;
      if (read.some((it) => it.source.name === source.name))
        throw mismatch(path, "two of its fields would become one");
      const at = path + source.step;
      read.push({ source, at, value: source.read(at, object[key]) });
    }
    const old = () => Object.fromEntries(read.map(({ source, value }) => [source.name, value]));
    const given = from === undefined ? {} : within(path, () => migrated(info, from, old()));
    const values: Record<string, unknown> = {};
    for (const {
      source: { field, isAlike },
      at,
      value,
    } of read) {
      if (field === undefined || given[field.name] !== undefined) continue;
      if (!isAlike && !survives(field.codec, value)) {
        const type = `t.${field.codec.kind}, which takes ${field.codec.wants}`;
        throw mismatch(at, `${show(value)} would not survive as ${type}: ${this.#remedy}`);
      }
      values[field.name] = value;
    }
    for (const { name } of info.fields) if (given[name] !== undefined) values[name] = given[name];
    return within(path, () => info.pack(values));
  }

  get #remedy(): string {
    return `use rename or drop, or give ${this.info.name} a higher version and migrate`;
  }

  #sourceOf(key: string): Source | undefined {
    if (!this.#sources.has(key)) this.#sources.set(key, this.#newSource(key));
    return this.#sources.get(key);
  }

  #newSource(key: string): Source | undefined {
    const { info, names, entityAt } = this;
    const name = names.of(key, `${this.name}.`, `${info.name}.`);
    if (name === undefined) return undefined;
    const [field, type] = [info.fields.find((it) => it.name === name), this.#types.get(key)];
    const [oldPath, migrates] = [`${this.name}.${key}`, this.#from !== undefined];
    const source = (read: Source["read"], isAlike = false) => ({
      name,
      step: pathTo("", key),
      field,
      isAlike,
      read,
    });
    if (field === undefined && !migrates) {
      return source((path) => {
        throw mismatch(
          path,
          `${info.unknownField(name).message}. Correct the name, ${this.#remedy}`,
        );
      });
    }
    if (type !== undefined) {
      const renamed = memberRenamer(type, oldPath, field, names);
      const isAlike =
        !!field && typeTextOf(type) === typeTextOf(field.codec) && !names.reachInto(oldPath);
      return source((path, json) => renamed(valueAt(path, type, json, entityAt)), isAlike);
    }
    // Data that was written by hand names no types. What the present one refuses is left to migrate.
    if (field === undefined) return source(savedAt);
    const renamed = (json: unknown): unknown =>
      typeof json === "string" && names.reachInto(oldPath)
        ? (names.of(json, `${oldPath}.`, `${field.path}.`) ?? field.initial)
        : json;
    return source((path, json) => {
      try {
        return valueAt(
          path,
          field.codec,
          Array.isArray(json) ? json.map(renamed) : renamed(json),
          entityAt,
        );
      } catch (thrown) {
        if (migrates && !field.codec.holdsEntities) return savedAt(path, json);
        throw thrown;
      }
    }, !migrates);
  }
}
