import type { Entity } from "./entity.js";
import type { NumberArray } from "./fields/codec.js";
import type { FieldType, Input, ValueColumn } from "./fields/types.js";
import type { Phantom, phantom } from "./phantom.js";

/** A definition's fields, by name. */
export type Schema = { readonly [field: string]: FieldType };
export type NoFields = Record<never, never>;

export type ValueOf<Type extends FieldType> = Type[typeof phantom]["value"];
export type ColumnOf<Type extends FieldType> = Type[typeof phantom]["column"];

/** A typed array without its ways to write. */
export interface ReadonlyColumn<Column = Float64Array> extends Iterable<number> {
  readonly [row: number]: number;
  readonly length: number;
  at(row: number): number | undefined;
  /** A copy. */
  slice(start?: number, end?: number): Column;
  subarray(start?: number, end?: number): ReadonlyColumn<Column>;
}

type Locked<T> = [T] extends [NumberArray]
  ? ReadonlyColumn<T>
  : [T] extends [unknown[]]
    ? Readonly<T>
    : [T] extends [ValueColumn<infer Value>]
      ? Pick<ValueColumn<Value>, "get">
      : T;

/** A plain copy of a component's values. */
export type Values<S extends Schema> = { -readonly [K in keyof S]: ValueOf<S[K]> };
/** Some of a component's values. */
export type Patch<S extends Schema> = { [K in keyof S]?: Input<ValueOf<S[K]>> };
/** A live view of one entity's component. */
export type Accessor<S extends Schema> = { -readonly [K in keyof S]: ValueOf<S[K]> };
export type ReadonlyAccessor<S extends Schema> = {
  // Bytes are copied out, so they need no lock.
  readonly [K in keyof S]: ColumnOf<S[K]> extends ValueColumn<Uint8Array>
    ? ValueOf<S[K]>
    : Locked<ValueOf<S[K]>>;
};

/** One table's values of a component, a column for each field. */
export type Columns<S extends Schema> = { readonly [K in keyof S]: ColumnOf<S[K]> };
export type ReadonlyColumns<S extends Schema> = { readonly [K in keyof S]: Locked<ColumnOf<S[K]>> };

/** One field of one component or singleton, such as `Position.x`. */
export interface Field<Type extends FieldType = FieldType, Owner = "component">
  extends Phantom<{ kind: "field"; type: Type; owner: Owner }> {}

/** A component with some of its values, such as `Position({ x: 1 })`. */
export interface Bundle<Name extends string = string, S extends Schema = Schema>
  extends Phantom<{ kind: "bundle"; name: Name; schema: S }> {}

/** As a method it lets a component of any schema stand where one of a wider schema is asked for. */
type Bundler<Name extends string, S extends Schema> = {
  bundle(values?: Patch<S>): Bundle<Name, S>;
}["bundle"];

/** A component without its fields: the type for code that takes any component. */
export interface AnyComponent<Name extends string = string, S extends Schema = Schema, M = unknown>
  extends Phantom<{ kind: "component"; name: Name; schema: S; methods: M }>,
    Bundler<Name, S> {}

export type Component<Name extends string, S extends Schema, M = unknown> = AnyComponent<
  Name,
  S,
  M
> & { readonly [K in keyof S]: Field<S[K]> };

export interface Tag<Name extends string = string> extends Phantom<{ kind: "tag"; name: Name }> {}

export interface AnyObjectComponent<T = unknown> extends Phantom<{ kind: "object"; value: T }> {}

export interface ObjectComponent<T, Parameters extends unknown[]> extends AnyObjectComponent<T> {
  /** Each entity gets an object of its own, from the factory or the pool. */
  (...parameters: Parameters): Bundle;
  /** Adopts an object, which is never pooled. */
  of(instance: T): Bundle;
}

export interface AnySingleton<S extends Schema = Schema, M = unknown>
  extends Phantom<{ kind: "singleton"; schema: S; methods: M }> {}

export type Singleton<S extends Schema, M = unknown> = AnySingleton<S, M> & {
  readonly [K in keyof S]: Field<S[K], "singleton">;
};

export interface Tilemap<Data extends NumberArray = NumberArray>
  extends Phantom<{ kind: "tilemap"; data: Data }> {}

export interface Resource<T = unknown> extends Phantom<{ kind: "resource"; value: T }> {}

/** Without fields, a signal. */
export interface EventChannel<S extends Schema = Schema>
  extends Phantom<{ kind: "event"; schema: S }> {}

/** Its fields, such as `Hit.victim`, serve to say how it is replicated. */
export type EventWithFields<S extends Schema> = EventChannel<S> & {
  readonly [K in keyof S]: Field<S[K], "event">;
};

/** Stands for any target of a relation, or for any component in `on`. */
export const ANY: unique symbol = Symbol("ANY");

/** A relation with one target, such as `ChildOf(parent)`: a bundle and a query term. */
export interface Pair<S extends Schema = Schema>
  extends Phantom<{ kind: "pair"; schema: S; methods: unknown }> {}

/** A term that selects or orders entities and gives no argument. */
export interface Filter extends Phantom<{ kind: "filter" }> {}

export interface AnyRelation extends Phantom<{ kind: "relation" }> {}

export interface Relation<S extends Schema = NoFields, Exclusive extends boolean = boolean>
  extends AnyRelation {
  (target: Entity, values?: Patch<S>): Pair<S>;
  /** Any of the entity's pairs. If the relation is exclusive, that is one pair, and it has fields. */
  (target: typeof ANY): Exclusive extends true ? Pair<S> : Pair<NoFields>;
}

export interface Template<Parts extends readonly unknown[] = readonly unknown[]>
  extends Phantom<{ kind: "template"; parts: Parts }> {}

/** What an entity can carry. */
export type Carried = AnyComponent | Tag | AnyObjectComponent | AnyRelation;
export type Definition = Carried | AnySingleton | Tilemap | Resource | EventChannel;

/** What `spawn` and `add` take. A bare component stands for its defaults. */
export type BundleLike =
  AnyComponent | Tag | (AnyObjectComponent & (() => Bundle)) | Bundle | Pair | Template;

/** What has an accessor. */
export type WithFields = AnyComponent | Pair | AnySingleton;
export type SchemaOf<C extends WithFields> = C[typeof phantom]["schema"];
type MethodsOf<C extends WithFields> = C[typeof phantom]["methods"];
export type AccessorOf<C extends WithFields> = Accessor<SchemaOf<C>> & MethodsOf<C>;
export type ReadonlyAccessorOf<C extends WithFields> = ReadonlyAccessor<SchemaOf<C>> & MethodsOf<C>;
