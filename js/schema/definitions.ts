import { checkName, expected, isRecord, LABEL, show } from "./check.js";
import { EcsError } from "./errors.js";
import { type FieldType, FieldTypeInfo, t } from "./field-types.js";
import { ComponentInfo, INFO, infoOf, Packed, packedOf } from "./info.js";
import type { BundleLike, Component, Definition, Schema, Tag, Template } from "./types.js";

const MAX_FIELDS = 256;

function fieldTypes(owner: string, fields: unknown): [string, FieldTypeInfo][] {
  const refuse = (why: string) => new EcsError("INVALID_DEFINITION", `${owner} ${why}`);
  let entries: [unknown, unknown][];
  if (Array.isArray(fields)) entries = Array.from(fields, (name) => [name, t.f64()]);
  else if (isRecord(fields)) entries = Object.entries(fields);
  else throw refuse(`needs its fields as an object or a list of names, but got ${show(fields)}`);
  if (entries.length > MAX_FIELDS) {
    throw refuse(`has ${entries.length} fields, past the limit of ${MAX_FIELDS}: split it`);
  }
  const seen = new Set<string>();
  return entries.map(([name, type]) => {
    checkName(name, `a field of ${owner}`);
    if (name in Object.prototype) throw refuse(`cannot have a field ${name}, as every object has`);
    if (seen.has(name)) throw refuse(`lists the field ${name} twice`);
    seen.add(name);
    if (type instanceof FieldTypeInfo) return [name, type];
    const rule = `${owner}.${name} must be a field type such as t.f32()`;
    throw expected(rule, type, "INVALID_DEFINITION");
  });
}

function define(definition: object, info: ComponentInfo): object {
  info.definition = definition;
  Object.defineProperties(definition, {
    [INFO]: { value: info },
    [LABEL]: { value: `the ${info.kind} ${info.name}` },
  });
  for (const field of info.fields) {
    Object.defineProperty(definition, field.name, { value: field, enumerable: true });
  }
  return Object.freeze(definition);
}

/** Defines data that entities can carry. One definition serves any number of worlds. */
export function component<const Name extends string, S extends Schema>(
  name: Name,
  fields: S,
): Component<Name, S>;
/** Defines a component whose fields are all `t.f64()`. */
export function component<const Name extends string, const Key extends string>(
  name: Name,
  fields: readonly Key[],
): Component<Name, { [K in Key]: FieldType<number, Float64Array> }>;
export function component(name: string, fields: unknown): object {
  checkName(name, "a component");
  const info = new ComponentInfo("component", name, fieldTypes(name, fields));
  return define((values: unknown) => (values === undefined ? info.bare : info.pack(values)), info);
}

/** Defines a marker without data. */
export function tag<const Name extends string>(name: Name): Tag<Name> {
  checkName(name, "a tag");
  return define({}, new ComponentInfo("tag", name, [])) as Tag<Name>;
}

/** Defines a blueprint. Later bundles override the fields of earlier ones. */
export function template<const Parts extends readonly BundleLike[]>(
  ...bundles: Parts
): Template<Parts> {
  const components = new Set<ComponentInfo>();
  const items = new Map<number, readonly number[]>();
  for (const { components: own, words } of bundles.map(packedOf)) {
    const lengths = new Map<number, number>();
    for (const info of own) {
      components.add(info);
      for (const { id, codec } of info.fields) lengths.set(id, Math.ceil(codec.width / 4));
    }
    for (let at = 0; at < words.length; ) {
      const end = at + 1 + (lengths.get(words[at]) ?? 0);
      items.set(words[at], words.slice(at, end));
      at = end;
    }
  }
  return new Packed([...components], [...items.values()].flat()) as unknown as Template<Parts>;
}

export interface FieldDescription {
  readonly name: string;
  /** The name of its constructor on `t`. */
  readonly type: string;
  readonly default: unknown;
}

export interface Description {
  readonly kind: "component" | "tag";
  readonly name: string;
  readonly fields: readonly FieldDescription[];
}

/** A definition's own data. It is not on the definition, whose properties are its fields. */
export function describe(definition: Definition): Description {
  const { kind, name, fields } = infoOf(definition);
  return {
    kind,
    name,
    fields: fields.map((it) => ({ name: it.name, type: it.codec.name, default: it.initial })),
  };
}
