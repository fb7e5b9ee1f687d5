// What `uses` can hold, and what a body finds on its context.

import type { Entity, EntityArray } from "../entity.js";
import type { NumberArray } from "../fields/codec.js";
import type { Phantom, phantom } from "../phantom.js";
import type { SpatialIndex } from "../spatial.js";
import type { Term, Write } from "../terms.js";
import type {
  AccessorOf,
  AnyComponent,
  AnyRelation,
  AnySingleton,
  Bundle,
  EventChannel,
  NoFields,
  Patch,
  ReadonlyAccessorOf,
  ReadonlyColumn,
  Relation,
  Resource,
  Schema,
  SchemaOf,
  Tag,
  Template,
  Values,
} from "../types.js";
import type { Query } from "./query.js";
import type { BaseContext, Present } from "./schedule.js";
import type { KernelSpatial, Spatial } from "./spatial.js";
import type { ScriptContext } from "./world.js";

/** What `query(...terms)` makes. */
export interface UsedQuery<Terms extends readonly Term[] = readonly Term[]>
  extends Phantom<{ kind: "used query"; terms: Terms }> {}

/** What `reader(Event)` makes. */
export interface UsedReader<S extends Schema = Schema>
  extends Phantom<{ kind: "used reader"; schema: S }> {}

/** What only a JavaScript body can use. */
type ScriptOnly = Write<AnyComponent | AnySingleton> | UsedQuery | UsedReader | Resource;

/** What `uses` can hold. A function for a kernel may see only its parameters. */
export type Usable =
  | number
  | boolean
  | readonly number[]
  | NumberArray
  | ((...parameters: never[]) => unknown)
  | AnySingleton
  | AnyComponent
  | Tag
  | AnyRelation
  | EventChannel
  | Template
  | SpatialIndex
  | ScriptOnly;
export type Uses = { readonly [key: string]: Usable };

/** A tag on the context. */
export interface TagAccess {
  has(entity: Entity | null): entity is Entity & Present;
  add(entity: Entity): void;
  remove(entity: Entity | null): void;
}

/** A component on the context. */
export interface ComponentAccess<S extends Schema, Accessor> extends TagAccess {
  /** An error if the entity is dead or lacks the component. */
  at(entity: Entity): Accessor;
  add(entity: Entity, values?: Patch<S>): void;
}

/** A relation on the context. */
export interface RelationAccess<S extends Schema = NoFields> {
  /** The oldest, if there are several. Under the orphan policy it may be dead. */
  target(entity: Entity | null): Entity | null;
  has(entity: Entity | null, target: Entity | null): boolean;
  add(entity: Entity, target: Entity, values?: Patch<S>): void;
  /** Removes all of the entity's pairs. */
  remove(entity: Entity | null): void;
  remove(entity: Entity | null, target: Entity | null): void;
}

type NamedPatch<Part> = Part extends AnyComponent | Bundle
  ? { [Name in Part[typeof phantom]["name"]]?: Patch<Part[typeof phantom]["schema"]> }
  : Part extends Template<infer Parts>
    ? NamedPatches<Parts>
    : unknown;

type NamedPatches<Parts> = Parts extends readonly [infer First, ...infer Rest]
  ? NamedPatch<First> & NamedPatches<Rest>
  : unknown;

/** Definitions come first, since some of them are functions too. */
type Entry<T> =
  T extends Write<infer C extends AnyComponent | AnySingleton>
    ? C extends AnyComponent
      ? ComponentAccess<SchemaOf<C>, AccessorOf<C>>
      : AccessorOf<C>
    : T extends AnyComponent
      ? ComponentAccess<SchemaOf<T>, ReadonlyAccessorOf<T>>
      : T extends AnySingleton
        ? ReadonlyAccessorOf<T>
        : T extends Tag
          ? TagAccess
          : T extends Relation<infer S>
            ? RelationAccess<S>
            : OtherEntry<T>;

type OtherEntry<T> =
  T extends EventChannel<infer S>
    ? { emit(values?: Patch<S>): void }
    : T extends UsedReader<infer S>
      ? { each(visit: (event: Readonly<Values<S>>) => void): void }
      : T extends Template<infer Parts>
        ? { spawn(values?: object & NamedPatches<Parts>): void }
        : T extends UsedQuery<infer Terms>
          ? Query<Terms>
          : T extends Resource<infer Value>
            ? Value
            : T extends NumberArray
              ? ReadonlyColumn<T>
              : T extends readonly number[]
                ? readonly number[]
                : T;

type Entries<U> = {
  readonly [Key in keyof U]: U[Key] extends SpatialIndex<infer D> ? Spatial<D> : Entry<U[Key]>;
};
type KernelEntries<U> = {
  readonly [Key in keyof U as U[Key] extends ScriptOnly ? never : Key]: U[Key] extends SpatialIndex<
    infer D
  >
    ? KernelSpatial<D>
    : Entry<U[Key]>;
};

export type KernelContext<U = unknown> = BaseContext & {
  readonly entity: Entity;
} & KernelEntries<U>;
export type RunContext<Terms extends readonly Term[] = [], U = unknown> = ScriptContext<Terms> &
  Entries<U>;
export type EachContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<Terms, U> & {
  readonly entity: Entity;
};
export type ChunksContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<
  Terms,
  U
> & { readonly entities: EntityArray };
