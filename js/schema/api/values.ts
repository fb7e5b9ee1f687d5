import type { Entity } from "../entity.js";
import type { NumberArray } from "../fields/codec.js";
import type { FieldType } from "../fields/types.js";
import type { Write } from "../terms.js";
import type {
  AccessorOf,
  AnyComponent,
  AnyObjectComponent,
  AnySingleton,
  ColumnOf,
  Field,
  Pair,
  ReadonlyAccessorOf,
  ReadonlyColumn,
  Resource,
  ValueOf,
} from "../types.js";
import type { EntityList, Written } from "./entities.js";
import type { OfSingleton, Read, Readable, WorldReader } from "./reader.js";
/** Random access to one component, with no allocation. */
export interface Cursor<Accessor> {
  /** The cursor's one accessor, pointed at this entity. */
  at(entity: Entity): Accessor;
}

/** A world's calls that read and write values by handle. `get` and `tryGet` also give objects. */
export interface ValueCalls extends Pick<WorldReader, "get" | "tryGet"> {
  /** Writes one value, or the fields that are given. The entity must have the component. */
  set<What extends Readable>(entity: Entity, what: What, value: Written<What>): void;
  set<What extends OfSingleton>(singleton: What, value: Written<What>): void;
  /** As `set`, but the fields that are not given go back to their defaults. */
  replace<What extends AnyComponent | Pair>(
    entity: Entity,
    what: What,
    values?: Written<What>,
  ): void;
  replace<What extends AnySingleton>(singleton: What, values?: Written<What>): void;
  /** Returns an entity's object, which is then never pooled, so it can be held past its removal. */
  keep<What extends AnyObjectComponent>(entity: Entity, component: What): Read<What>;
  /** Removes an object component and returns its object, which is then never pooled. */
  take<What extends AnyObjectComponent>(entity: Entity, component: What): Read<What>;
  /** Tells readers and observers that an object has changed, which no comparison can see. */
  markChanged(entity: Entity, component: AnyObjectComponent | AnyComponent): void;
  /** Random access with no allocation. Make it once and keep it. */
  cursor<C extends AnyComponent | Pair>(component: Write<C>): Cursor<AccessorOf<C>>;
  cursor<C extends AnyComponent | Pair>(component: C): Cursor<ReadonlyAccessorOf<C>>;
  /** A live view that stays with this entity, wherever its row moves. */
  accessor<C extends AnyComponent | Pair>(entity: Entity, component: Write<C>): AccessorOf<C>;
  accessor<C extends AnyComponent | Pair>(entity: Entity, component: C): ReadonlyAccessorOf<C>;
  /** A live, writable view. */
  singleton<S extends AnySingleton>(singleton: S): AccessorOf<S>;
  /** One field of many entities, all of which must have the component. */
  gather<Type extends FieldType<unknown, NumberArray>>(
    entities: EntityList,
    field: Field<Type>,
  ): ColumnOf<Type>;
  gather<Into extends NumberArray>(entities: EntityList, field: Field, out: Into): Into;
  /** Writes one field of all of the entities, or of none if one lacks the component. */
  scatter<Type extends FieldType>(
    entities: EntityList,
    field: Field<Type>,
    values: Iterable<ValueOf<Type>> | ReadonlyColumn<unknown>,
  ): void;
  /** The resource must have been set. */
  resource<T>(resource: Resource<T>): T;
  setResource<T>(resource: Resource<T>, value: NoInfer<T>): void;
  hasResource(resource: Resource): boolean;
  removeResource(resource: Resource): void;
}
