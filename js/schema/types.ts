import type { FieldType } from "./field-types.js";
import type { Phantom, phantom } from "./phantom.js";

/** A component's fields, by name. */
export type Schema = { readonly [field: string]: FieldType };

export type ValueOf<Type extends FieldType> = Type[typeof phantom]["value"];
export type ColumnOf<Type extends FieldType> = Type[typeof phantom]["column"];

/** A plain copy of a component's values. */
export type Values<S extends Schema> = { -readonly [K in keyof S]: ValueOf<S[K]> };
/** A live view of one entity's component. */
export type Accessor<S extends Schema> = { -readonly [K in keyof S]: ValueOf<S[K]> };
export type ReadonlyAccessor<S extends Schema> = { readonly [K in keyof S]: ValueOf<S[K]> };

/** A typed array without its ways to write. */
export interface ReadonlyColumn<Column = Float64Array> extends Iterable<number> {
  readonly [row: number]: number;
  readonly length: number;
  at(row: number): number | undefined;
  /** A copy. */
  slice(start?: number, end?: number): Column;
  subarray(start?: number, end?: number): ReadonlyColumn<Column>;
}

/** One table's values of a component, a typed array for each field. */
export type Columns<S extends Schema> = { readonly [K in keyof S]: ColumnOf<S[K]> };
export type ReadonlyColumns<S extends Schema> = {
  readonly [K in keyof S]: ReadonlyColumn<ColumnOf<S[K]>>;
};

/** One field of one component, such as `Position.x`. */
export interface Field<Type extends FieldType = FieldType>
  extends Phantom<{ kind: "field"; type: Type }> {}

/** A component with some of its values, such as `Position({ x: 1 })`. */
export interface Bundle<Name extends string = string, S extends Schema = Schema>
  extends Phantom<{ kind: "bundle"; name: Name; schema: S }> {}

/** A component without its fields and its call: the type for code that takes any component. */
export interface AnyComponent<Name extends string = string, S extends Schema = Schema>
  extends Phantom<{ kind: "component"; name: Name; schema: S }> {}

export type Component<Name extends string, S extends Schema> = AnyComponent<Name, S> &
  ((values?: Partial<Values<S>>) => Bundle<Name, S>) & { readonly [K in keyof S]: Field<S[K]> };

export interface Tag<Name extends string = string> extends Phantom<{ kind: "tag"; name: Name }> {}

export interface Template<Parts extends readonly unknown[] = readonly unknown[]>
  extends Phantom<{ kind: "template"; parts: Parts }> {}

export type Definition = AnyComponent | Tag;

/** What `spawn` and `add` take. A bare component stands for its defaults. */
export type BundleLike = Definition | Bundle | Template;

export type SchemaOf<C extends AnyComponent> = C[typeof phantom]["schema"];
