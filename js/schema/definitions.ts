import { define, newInfo, traitsOf } from "./define.js";
import { checkFunction, EcsError, refuseExtra, show } from "./errors/index.js";
import { describeType, type TypeDescription } from "./fields/description.js";
import { copyOf, type FieldType } from "./fields/types.js";
import { infoOf, Packed, packedOf } from "./info.js";
import type {
  Accessor,
  BundleLike,
  Component,
  Definition,
  EventWithFields,
  NoFields,
  ObjectComponent,
  Patch,
  Resource,
  Schema,
  Singleton,
  Tag,
  Template,
} from "./types.js";

/** Field types by name, or a list of names that are all `t.f64()`. */
export type Fields = Schema | readonly string[];
export type SchemaFrom<F extends Fields> = F extends readonly (infer Key extends string)[]
  ? { [K in Key]: FieldType<number, Float64Array> }
  : F extends Schema
    ? F
    : never;

/** Where a component or a tag is kept. */
export interface StorageOptions {
  /** A sparse component comes and goes without moving its entity to another table. */
  storage?: "table" | "sparse";
  /** Marks it as no part of the simulation's state. It is then sparse. */
  transient?: boolean;
}

/**
 * A definition's values as an old snapshot has them.
 *
 * A snapshot with a lower `version` goes through `migrate(old, fromVersion)`, after `rename` and
 * `drop`; one with a higher is refused. A field that the result leaves out goes by name, as usual.
 * For an object component it turns one result of `save` into another.
 */
export type OldValues = Record<string, unknown>;

export interface VersionOptions<New = never, Old = OldValues> {
  /** Stored in snapshots. The default is 0. */
  version?: number;
  /** Gives the new values for each row of a snapshot with a lower version. */
  migrate?(old: Old, fromVersion: number): New;
}

export type Migration<S extends Schema, Old = OldValues> = VersionOptions<NoInfer<Patch<S>>, Old>;

interface MethodOptions<S extends Schema, M> {
  /** Helpers on the accessor, which is their `this`. */
  methods?: M & ThisType<Accessor<S> & M>;
}

/**
 * Defines data that entities can carry. One definition serves any number of worlds.
 *
 * `fields` may be a list of names, which are all `f64`. A field may have any name but those of
 * `Object.prototype`. `methods` go on its accessors, with the accessor as `this`, and work in
 * kernels too. Two definitions of one name must have the same shape.
 */
export function component<
  const Name extends string,
  const F extends Fields,
  M = unknown,
  Old = OldValues,
>(
  name: Name,
  fields: F,
  options: StorageOptions & MethodOptions<SchemaFrom<F>, M> & Migration<SchemaFrom<F>, Old> = {},
): Component<Name, SchemaFrom<F>, M> {
  const traits = traitsOf(`component ${show(name)}`, options, ["storage", "transient", "methods"]);
  const info = newInfo("component", name, fields, traits);
  return define(info, (values: unknown, extra?: unknown, next?: unknown) => {
    if (typeof extra === "object")
      refuseExtra(info.name, "give its fields as one object", extra, next);
    return values === undefined ? info.bare : info.packFleeting(values);
  });
}

/** Defines a marker without data. */
export function tag<const Name extends string>(
  name: Name,
  options: StorageOptions & Migration<NoFields> = {},
): Tag<Name> {
  const traits = traitsOf(`tag ${show(name)}`, options, ["storage", "transient"]);
  return define(newInfo("tag", name, [], traits), {});
}

interface Saving<T, Saved> {
  /** Puts it in snapshots. It gives plain data: no functions, and no instances of classes. */
  save: (instance: T) => Saved;
  /** Makes a new object of what `save` gave. */
  load: (saved: Saved) => T;
}

export type ObjectComponentOptions<
  T,
  Parameters extends unknown[],
  Saved = unknown,
> = StorageOptions &
  VersionOptions<NoInfer<Saved>, unknown> & {
    /** Turns pooling on. It readies a used object as the factory would have made a new one. */
    reset?: (instance: T, ...parameters: Parameters) => void;
  } & (Saving<T, Saved> | { save?: undefined; load?: undefined });

/**
 * Defines a component that is any JavaScript object.
 *
 * `Mesh(...parameters)` calls the factory once for each entity, and `Mesh.of(instance)` adopts an
 * object. Kernels and `chunks` can only select by one, with `has`. No comparison sees into an
 * object, so call `markChanged`.
 *
 * With `reset(instance, ...parameters)`, objects are pooled in each world, except one that was
 * adopted, taken or kept, or is removed while a reader of `removed` exists.
 *
 * Snapshots need `save` and `load`, unless it is `transient`. `save` may give numbers, `bigint`s,
 * text, booleans, `null`, `undefined`, arrays, plain objects, `Map`s, `Set`s, `Date`s and typed
 * arrays. Entities that share one object in one component share one again; any other sharing ends.
 */
export function objectComponent<T extends object, Parameters extends unknown[], Saved = unknown>(
  name: string,
  factory: (...parameters: Parameters) => T,
  options: ObjectComponentOptions<NoInfer<T>, NoInfer<Parameters>, Saved> = {},
): ObjectComponent<T, Parameters> {
  const owner = `object component ${show(name)}`;
  checkFunction(factory, `the factory of ${owner}`);
  const traits = traitsOf(owner, options, ["storage", "transient", "reset", "save", "load"]);
  const info = newInfo("object", name, [], { ...traits, factory: factory as () => unknown });
  const { components, words } = info.bare;
  const making = (...parameters: unknown[]) =>
    new Packed(components, words, [{ info, parameters }]);
  const of = (instance: unknown) => info.adopting(instance);
  return define(info, Object.assign(making, { of }));
}

/** Defines one record for each world. It is simulation state, and can be watched. */
export function singleton<const F extends Fields, M = unknown, Old = OldValues>(
  name: string,
  fields: F,
  options: MethodOptions<SchemaFrom<F>, M> & Migration<SchemaFrom<F>, Old> = {},
): Singleton<SchemaFrom<F>, M> {
  const traits = traitsOf(`singleton ${show(name)}`, options, ["methods"]);
  return define(newInfo("singleton", name, fields, traits), {});
}

/** Defines one JavaScript value for each world. It is never simulation state. */
export function resource<T>(name: string): Resource<T>;
export function resource(name: string, extra?: unknown, next?: unknown): Resource {
  if (extra !== undefined)
    refuseExtra("resource", "give each world its value with setResource", extra, next);
  return define(newInfo("resource", name, [], {}), {});
}

/** Defines a channel of events. Without fields, it is a signal. */
export function event<const F extends Fields = NoFields, Old = OldValues>(
  name: string,
  fields?: F,
  options: Migration<SchemaFrom<F>, Old> = {},
): EventWithFields<SchemaFrom<F>> {
  const traits = traitsOf(`event ${show(name)}`, options, []);
  return define(newInfo("event", name, fields ?? [], traits), {});
}

const MAX_TEMPLATE_WORDS = 1 << 20;

/** Defines a blueprint. Later bundles override the fields of earlier ones. */
export function template<const Parts extends readonly BundleLike[]>(
  ...bundles: Parts
): Template<Parts> {
  const parts = bundles.map(packedOf);
  if (parts.reduce((sum, { words }) => sum + words.length, 0) > MAX_TEMPLATE_WORDS) {
    const message = `a template may hold at most ${MAX_TEMPLATE_WORDS * 4} bytes of values`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  return new Packed(
    [...new Set(parts.flatMap((part) => part.components))],
    parts.flatMap((part) => part.words),
    parts.flatMap((part) => part.extras),
  ) as unknown as Template<Parts>;
}

/** One field of a `Description`. */
export interface FieldDescription extends TypeDescription {
  readonly name: string;
  readonly default: unknown;
}

/** What `describe` gives. */
export interface Description {
  readonly kind:
    | "component"
    | "tag"
    | "object"
    | "relation"
    | "singleton"
    | "tilemap"
    | "resource"
    | "event";
  readonly name: string;
  /** As snapshots store it. */
  readonly version: number;
  readonly fields: readonly FieldDescription[];
  /** For components, tags and object components. */
  readonly storage?: "table" | "sparse";
  readonly transient?: boolean;
  /** For relations. */
  readonly exclusive?: boolean;
  readonly acyclic?: boolean;
  readonly onTargetDespawn?: "clear" | "despawn" | "orphan";
}

/** A definition's own data. It is not on the definition, whose properties are its fields. */
export function describe(definition: Definition): Description {
  const { kind, name, storage, traits, ...info } = infoOf(definition);
  const {
    version = 0,
    transient = false,
    exclusive = false,
    acyclic = false,
    onTargetDespawn = "clear",
  } = traits;
  const fields = info.fields.map(({ name, codec, initial }) => ({
    name,
    ...describeType(codec),
    default: kind === "tilemap" ? initial : copyOf(codec, initial),
  }));
  if (storage === "table" || storage === "sparse")
    return { kind, name, version, fields, storage, transient };
  if (kind === "relation")
    return { kind, name, version, fields, exclusive, acyclic, onTargetDespawn };
  return { kind, name, version, fields };
}
