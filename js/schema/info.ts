// What definitions, fields and bundles are at run time, behind their phantom types.
import { EcsError, expected, isDictionary, LABEL, printByLabel, show } from "./errors/index.js";
import type { Codec } from "./fields/codec.js";
import { scopeFor, sourcesOf } from "./fields/source.js";
import type { FieldTypeInfo } from "./fields/types.js";
import { generate } from "./generate.js";

/** A definition's own data lies under a symbol, which leaves every name free for its fields. */
export const INFO = Symbol("info");

/** What a bundle holds beyond its words: a pair's target, or how to come by an object. */
export interface Extra {
  readonly info: ComponentInfo;
  /** 0 for any. */
  readonly target?: number;
  readonly parameters?: readonly unknown[];
  readonly instance?: unknown;
}

export const NO_EXTRAS: readonly Extra[] = [];

/**
 * Components with values, already checked and in the form that the journal takes:
 * each component's number, then for each value given its field's number and its words.
 */
export class Packed {
  constructor(
    readonly components: readonly ComponentInfo[],
    readonly words: readonly number[],
    readonly extras: readonly Extra[] = NO_EXTRAS,
  ) {}

  /** Gives where its words end, or -1 if they do not fit or `isPlain` lacks a component's number. */
  writeTo(out: Int32Array, start: number, isPlain: readonly (boolean | undefined)[]): number {
    const { components, words } = this;
    for (let at = 0; at < components.length; at++) {
      const { id } = components[at];
      if (id >= isPlain.length || isPlain[id] !== true) return -1;
    }
    if (start + words.length > out.length) return -1;
    for (let at = 0; at < words.length; at++) out[start + at] = words[at];
    return start + words.length;
  }

  /** Its only item, if that is a pair. */
  get pair(): Extra | undefined {
    const isPair = this.components.length === 1 && this.components[0].kind === "relation";
    return isPair && this.extras.length === 1 ? this.extras[0] : undefined;
  }

  get [LABEL](): string {
    return `a bundle of ${this.components.map(({ name }) => name).join(", ")}`;
  }
}

export class FieldInfo {
  readonly codec: Codec;
  readonly initial: unknown;

  constructor(
    readonly component: ComponentInfo,
    readonly name: string,
    readonly id: number,
    type: FieldTypeInfo,
  ) {
    this.codec = type.codec;
    this.initial = type.initial;
  }

  /** Among its definition's fields. */
  get position(): number {
    return this.id - this.component.id - 1;
  }

  get path(): string {
    return `${this.component.name}.${this.name}`;
  }

  get [LABEL](): string {
    return `the field ${this.path}`;
  }

  toString(): string {
    return this.path;
  }

  /** So that a correction can be logged. */
  toJSON(): string {
    return this.path;
  }

  wrongValue(value: unknown): EcsError {
    return this.codec.wrongValue(this.path, value);
  }

  pack(value: unknown): Packed {
    if (!this.codec.accepts(value)) throw this.wrongValue(value);
    const { id, bare } = this.component;
    return new Packed(bare.components, [id, this.id, ...this.codec.words(value)]);
  }
}

/** No entity has an event's field, so calls that take a `FieldInfo` must not take it for one. */
export class EventField {
  constructor(readonly field: FieldInfo) {}

  get [LABEL](): string {
    return `the event's field ${this.field.path}`;
  }

  toString(): string {
    return this.field.path;
  }
}

printByLabel(Packed, FieldInfo, EventField);

export type Kind =
  "component" | "tag" | "object" | "relation" | "singleton" | "tilemap" | "resource" | "event";

export interface Traits {
  readonly sparse?: boolean;
  readonly transient?: boolean;
  /** One of Colonnade's own, which users are never shown. */
  readonly hidden?: boolean;
  readonly methods?: Readonly<Record<string, unknown>>;
  readonly factory?: (...parameters: unknown[]) => unknown;
  readonly reset?: (instance: unknown, ...parameters: unknown[]) => void;
  readonly save?: (instance: unknown) => unknown;
  readonly load?: (saved: unknown) => unknown;
  readonly version?: number;
  readonly migrate?: (old: unknown, fromVersion: number) => unknown;
  readonly exclusive?: boolean;
  readonly acyclic?: boolean;
  readonly onTargetDespawn?: "clear" | "despawn" | "orphan";
  /** What a tilemap has beyond its edge. */
  readonly outside?: number;
}

let [nextId, nextSerial] = [0, 0];

/** Any definition. */
export class ComponentInfo {
  /** Shared only with its twins. The fields take the numbers after it, and then a pair's target. */
  readonly id: number;
  /** Unique in the process. */
  readonly serial = nextSerial++;
  /** What stands for it and for all its twins: see `twins.ts`. */
  readonly first: ComponentInfo;
  readonly fields: readonly FieldInfo[];
  readonly targetId: number;
  /** Where its rows are. */
  readonly storage: "table" | "sparse" | "relation" | "singleton" | "event" | "resource";
  /** Whether entities can have it. */
  readonly isCarried: boolean;
  /** The component with no values given. */
  readonly bare: Packed;
  /** The object that users hold. */
  definition: object = this;
  /** Generated at first use, so that merely defining needs no `new Function`. */
  pack = (values: unknown): Packed => {
    this.pack = generatePack(this, false);
    return this.pack(values);
  };
  /** Likewise, for a bundle that is likely to be written once and dropped. */
  packFleeting = (values: unknown): Packed => {
    this.packFleeting = generatePack(this, true);
    return this.packFleeting(values);
  };
  /** Generated by the layer that reads rows, and kept here because a lookup would show. */
  rowCode: unknown;
  #defaults: Packed | undefined;

  constructor(
    readonly kind: Kind,
    readonly name: string,
    types: readonly (readonly [string, FieldTypeInfo])[],
    readonly traits: Traits,
    first?: ComponentInfo,
  ) {
    this.first = first ?? this;
    this.id = first?.id ?? nextId;
    if (first === undefined) nextId += 2 + types.length;
    this.fields = types.map(([key, type], at) => new FieldInfo(this, key, this.id + 1 + at, type));
    this.targetId = this.id + 1 + types.length;
    const isPlain = kind === "component" || kind === "tag" || kind === "object";
    this.storage = isPlain
      ? traits.sparse
        ? "sparse"
        : "table"
      : kind === "tilemap"
        ? "singleton"
        : kind;
    this.isCarried = isPlain || kind === "relation";
    const extra = kind === "relation" ? { info: this, target: 0 } : { info: this };
    const extras = kind === "relation" || kind === "object" ? [extra] : NO_EXTRAS;
    this.bare = new Packed([this], [this.id], extras);
  }

  /** The component with these values, if any are given. */
  bundle(values: unknown): Packed {
    return values === undefined ? this.bare : this.pack(values);
  }

  /** The component with every default spelt out. */
  get defaults(): Packed {
    this.#defaults ??= this.pack(Object.fromEntries(this.fields.map((f) => [f.name, f.initial])));
    return this.#defaults;
  }

  unknownField(key: string): EcsError {
    const known = this.fields.map(({ name }) => name).join(", ") || "none";
    return new EcsError("UNKNOWN_FIELD", `${this.name} has no field ${show(key)}: it has ${known}`);
  }

  notValues(values: unknown): EcsError {
    const rule = `the values of ${this.name} must be an object with its fields as properties`;
    return expected(rule, values, "INVALID_VALUE");
  }

  /** For values that have a property which is no field. */
  wrongKey(values: object, key: string): EcsError {
    return isDictionary(values) ? this.unknownField(key) : this.notValues(values);
  }

  /** For values that gave no field. */
  packNothing(values: object): Packed {
    if (!isDictionary(values)) throw this.notValues(values);
    return new Packed(this.bare.components, this.bare.words);
  }

  /** For an object component: the bundle that adopts an object. */
  adopting(instance: unknown): Packed {
    if (Object(instance) !== instance || instance instanceof Packed || findInfo(instance))
      throw expected(`${this.name} takes the object itself`, instance, "INVALID_VALUE");
    return new Packed(this.bare.components, this.bare.words, [{ info: this, instance }]);
  }
}

/** A class whose bundles hold every field's value in themselves, and so are one allocation and not three. */
function wholeClass({ id, fields }: ComponentInfo): string {
  const namesOf = ({ codec }: FieldInfo, at: number) =>
    codec.width > 4 ? [`a${at}`, `b${at}`] : [`a${at}`];
  const names = fields.flatMap(namesOf);
  const words = [
    id,
    ...fields.flatMap((it, at) => [it.id, ...namesOf(it, at).map((name) => `this.${name}`)]),
  ];
  return `function Whole(${names}) { ${names.map((name) => `this.${name} = ${name};`).join("")} }
    Whole.prototype = {
      __proto__: Packed.prototype,
      components,
      extras: NO_EXTRAS,
      get words() { return [${words}]; },
      writeTo(out, start, isPlain) {
        if (${id} >= isPlain.length || isPlain[${id}] !== true || start + ${words.length} > out.length) return -1;
        ${words.map((word, at) => `out[start + ${at}] = ${word};`).join("")}
        return start + ${words.length};
      },
    };`;
}

function generatePack(info: ComponentInfo, isFleeting: boolean): (values: unknown) => Packed {
  const { fields, id, bare } = info;
  const sources = sourcesOf(fields);
  const items = sources.map((field, at) => `${fields[at].id}, ${field.words(`v${at}`)}`);
  const checks = sources.map(
    (field, at) => `const v${at} = values[${field.key}];
      if (v${at} === undefined) whole = false; else ${field.checkGiven(`v${at}`)}`,
  );
  const pushes = items.map((item, at) => `if (v${at} !== undefined) words.push(${item});`);
  const given = ["values", ...sources.map((_, at) => `v${at}`)];
  const isCompact =
    isFleeting && fields.every(({ codec }) => /^([fiu]\d+|bool|ref)$/.test(codec.kind));
  const whole = isCompact
    ? `new Whole(${sources.map((field, at) => field.words(`v${at}`))})`
    : `new Packed(components, [${[id, ...items]}], NO_EXTRAS)`;
  // The rest is a function of its own, to keep the path for whole values small enough to inline.
  return generate(
    { info, Packed, NO_EXTRAS, components: bare.components, ...scopeFor(fields) },
    `${isCompact ? wholeClass(info) : ""}
    function packSome(${given}) {
      const words = [${id}];
      ${pushes.join("\n")}
      return words.length > 1 ? new Packed(components, words, NO_EXTRAS) : info.packNothing(values);
    }
    return function pack(values) {
      if (typeof values !== "object" || values === null) throw info.notValues(values);
      for (const key in values) {
        if (${sources.map((field) => `key !== ${field.key}`).join(" && ") || true})
          throw info.wrongKey(values, key);
      }
      let whole = ${sources.length > 0};
      ${checks.join("\n")}
      if (whole) return ${whole};
      return packSome(${given});
    }`,
  );
}

/** The info of a definition, and `undefined` for anything else. */
export function findInfo(value: unknown): ComponentInfo | undefined {
  return (value as { [INFO]?: ComponentInfo } | null | undefined)?.[INFO];
}

export function infoOf(definition: unknown): ComponentInfo {
  const info = findInfo(definition);
  if (info === undefined) throw expected("expected a definition, such as a component", definition);
  return info;
}

const KIND_NAMES: Record<Kind, string> = {
  component: "a component with data",
  tag: "a tag",
  object: "an object component",
  relation: "a relation",
  singleton: "a singleton",
  tilemap: "a tilemap",
  resource: "a resource",
  event: "an event",
};

export function infoOfKind(kind: Kind, definition: unknown): ComponentInfo {
  const info = findInfo(definition);
  if (info?.kind !== kind) throw expected(`expected ${KIND_NAMES[kind]}`, definition);
  return info;
}

export function fieldOf(field: unknown): FieldInfo {
  if (field instanceof FieldInfo) return field;
  throw expected("expected a field, such as Position.x", field);
}

export function packedOf(bundle: unknown): Packed {
  if (bundle instanceof Packed) return bundle;
  const info = findInfo(bundle);
  if (info?.isCarried) return info.bare;
  throw expected("expected a component, a tag, a pair, a bundle or a template", bundle);
}

/** What `has` and `remove` take: a definition that entities carry, or a pair. */
export function carriedOf(what: unknown): Packed {
  if (what instanceof Packed && what.pair !== undefined) return what;
  const info = findInfo(what);
  if (info?.isCarried) return info.bare;
  throw expected("expected a component, a tag, a relation or a pair", what);
}
