// What `uses` can hold, and what a body finds on its context.

import type { Entity, EntityArray } from "../entity.js";
import type { NumberArray } from "../fields/codec.js";
import type { Phantom, phantom } from "../phantom.js";
import type { SpatialIndex } from "../spatial.js";
import type { Term, Write } from "../terms.js";
import type {
  AccessorOf,
  AnyComponent,
  AnyObjectComponent,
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
  Tilemap,
  Values,
} from "../types.js";
import type { TilemapAccess } from "./entities.js";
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

/** What `accumulate(field)` makes. */
export interface Accumulator<Owner = "component" | "singleton">
  extends Phantom<{ kind: "accumulator"; owner: Owner }> {}

/** What `uses` can hold. A function for a kernel may see only its parameters. */
export type Uses = { readonly [key: string]: number | boolean | string | null | object };

type NeverUsed =
  | AnyObjectComponent
  | Phantom<{ kind: "field" | "filter" | "optional" | "removed" | "system" | "set" }>
  | ReadonlyMap<unknown, unknown>
  | ReadonlySet<unknown>
  | Date
  | PromiseLike<unknown>;

/** Refuses the objects that are known to be no entry. */
export type CheckedUses<U> = {
  [Key in keyof U]: U[Key] extends NeverUsed ? "this cannot be in a system's uses" : U[Key];
};

/** Stands for an entry on a kernel's context, so that the error says why it cannot be used. */
export interface NotInKernels<Why extends string> extends Phantom<{ kind: "refused"; why: Why }> {}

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

interface Spawner<Parts> {
  spawn(values?: object & NamedPatches<Parts>, options?: { parent?: Entity | null }): void;
}

/** Definitions come first, since some of them are functions too. */
type Entry<T> =
  T extends Write<infer C extends AnyComponent | AnySingleton | Tilemap>
    ? WritableEntry<C>
    : T extends AnyComponent
      ? ComponentAccess<SchemaOf<T>, ReadonlyAccessorOf<T>>
      : T extends AnySingleton
        ? ReadonlyAccessorOf<T>
        : T extends Tag
          ? TagAccess
          : T extends Relation<infer S>
            ? RelationAccess<S>
            : OtherEntry<T>;

type WritableEntry<C> = C extends AnyComponent
  ? ComponentAccess<SchemaOf<C>, AccessorOf<C>>
  : C extends Tilemap<infer Data>
    ? TilemapAccess<Data>
    : AccessorOf<C & AnySingleton>;

type OtherEntry<T> =
  T extends EventChannel<infer S>
    ? { emit(values?: Patch<S>): void }
    : T extends UsedReader<infer S>
      ? { each(visit: (event: Readonly<Values<S>>) => void): void }
      : T extends Accumulator<infer Owner>
        ? Owner extends "singleton"
          ? (value: number) => void
          : (entity: Entity | null, value: number) => void
        : T extends UsedQuery<infer Terms>
          ? Query<Terms>
          : T extends Resource<infer Value>
            ? Value
            : T extends Tilemap
              ? Pick<TilemapAccess, "get" | "width" | "height">
              : DataEntry<T>;

type DataEntry<T> =
  T extends Template<infer Parts>
    ? Spawner<Parts>
    : T extends NumberArray
      ? ReadonlyColumn<T>
      : T extends number | boolean | string | ((...parameters: never[]) => unknown)
        ? T
        : { readonly [Key in keyof T]: DataEntry<T[Key]> };

type KernelEntry<T> =
  T extends Write<AnyComponent | AnySingleton | Tilemap>
    ? NotInKernels<"a kernel cannot use write(…): use accumulate, or run the system as each">
    : T extends UsedQuery
      ? NotInKernels<"a kernel cannot use a query: run the system as each">
      : T extends UsedReader
        ? NotInKernels<"a kernel cannot use a reader: give the system events, or run it as each">
        : T extends Resource
          ? NotInKernels<"a kernel cannot use a resource: use a singleton, or run the system as each">
          : T extends SpatialIndex<infer D>
            ? KernelSpatial<D>
            : Entry<T>;

type Entries<U> = {
  readonly [Key in keyof U]: U[Key] extends SpatialIndex<infer D> ? Spatial<D> : Entry<U[Key]>;
};

/** That of a kernel that runs for events. */
export type EventContext<U = unknown> = BaseContext & {
  readonly [Key in keyof U]: KernelEntry<U[Key]>;
};
export type KernelContext<U = unknown> = EventContext<U> & { readonly entity: Entity };
export type RunContext<Terms extends readonly Term[] = [], U = unknown> = ScriptContext<Terms> &
  Entries<U>;
export type EachContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<Terms, U> & {
  readonly entity: Entity;
};
export type ChunksContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<
  Terms,
  U
> & { readonly entities: EntityArray };
