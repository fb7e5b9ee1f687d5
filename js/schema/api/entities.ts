import type { Entity, EntityArray } from "../entity.js";
import type { NumberArray } from "../fields/codec.js";
import type { FieldType, Input } from "../fields/types.js";
import type { Write } from "../terms.js";
import type {
  AccessorOf,
  ANY,
  AnyComponent,
  AnyObjectComponent,
  AnyRelation,
  AnySingleton,
  BundleLike,
  Carried,
  ColumnOf,
  Field,
  Filter,
  Pair,
  Patch,
  ReadonlyAccessorOf,
  ReadonlyColumn,
  Resource,
  SchemaOf,
  Tilemap,
  ValueOf,
  WithFields,
} from "../types.js";
import type { ComponentEvent } from "./query.js";
import type { OfSingleton, Out, Read, Readable, ReadonlyTilemap, WorldReader } from "./reader.js";
import type { DisableOptions } from "./schedule.js";

/** An array, an `EntityArray`, a query, or any other iterable of entities. */
export type EntityList = Iterable<Entity> | Float64Array;

export type Written<What> = What extends WithFields
  ? Patch<SchemaOf<What>>
  : What extends Field<FieldType, unknown>
    ? Input<Read<What>>
    : Read<What>;

/** A named group of entities in one world. It is also a query term. */
export interface Space extends Filter {
  readonly name: string;
  spawn(...bundles: BundleLike[]): Entity;
  /** A copy, in the order of spawning, disabled members included. */
  entities(): EntityArray;
  /** Despawns every member. The space can be used again. */
  despawn(): void;
}

/** Collects bundles for one spawn. */
export interface EntityBuilder {
  /** Only before the first `build`. */
  add(...bundles: BundleLike[]): this;
  /** Spawns an entity with what has been added. It can be called again for another. */
  build(): Entity;
}

/** One entity of one world. */
export interface EntityWrapper {
  readonly id: Entity;
  readonly isAlive: boolean;
  add(...bundles: BundleLike[]): this;
  remove(...definitions: (Carried | Pair)[]): this;
  set<What extends Readable>(what: What, value: Written<What>): this;
  get<What extends Readable>(what: What, out?: Out<What>): Read<What>;
  has(definition: Carried | Pair): boolean;
  /** Observes this entity alone, and returns the way to stop. */
  on(
    event: ComponentEvent,
    definition: Carried | Pair | typeof ANY,
    observer: (entity: Entity) => void,
  ): () => void;
  on(event: "despawn", observer: (entity: Entity) => void): () => void;
  despawn(): void;
}

/** A world's calls that make entities and change what they carry. */
export interface EntityCalls extends Pick<WorldReader, "entityCount" | "isAlive" | "has"> {
  /** Later bundles override the fields of earlier ones. */
  spawn(...bundles: BundleLike[]): Entity;
  /** Spawns all of them, or none. */
  spawnMany(count: number, ...bundles: BundleLike[]): EntityArray;
  /**
   * Copies an entity and its descendants under `ChildOf`. Each copy is enabled, and `IsA` its
   * original.
   *
   * Keep prefabs disabled. Pairs and refs within the tree point at the copies. The prefab's own
   * parent and space are not copied. An object is copied by `save` and `load`; without those it is
   * made again from its parameters or, if it was adopted, shared.
   */
  instantiate(prefab: Entity): Entity;
  /** Does nothing if the entity is dead already. */
  despawn(entity: Entity): void;
  despawnMany(entities: EntityList): void;
  /** A new component starts from its defaults; one that is there keeps the fields not given. */
  add(entity: Entity, ...bundles: BundleLike[]): void;
  /** Adds to all of them, or to none if one is dead. */
  addMany(entities: EntityList, ...bundles: BundleLike[]): void;
  /** As `add`, but an error if the entity has one of the components. */
  insert(entity: Entity, ...bundles: BundleLike[]): void;
  /** Does nothing for what is absent, or an entity that is dead. A relation stands for all its pairs. */
  remove(entity: Entity, ...definitions: (Carried | Pair)[]): void;
  removeMany(entities: EntityList, ...definitions: (Carried | Pair)[]): void;
  /** The entity keeps its data and leaves every query. */
  disable(entity: Entity, options?: DisableOptions): void;
  disable(entity: Entity): void;
  enable(entity: Entity, options?: DisableOptions): void;
  enable(entity: Entity): void;
  isDisabled(entity: Entity): boolean;
  /** During an iteration, queues the callback among the structural changes. Otherwise calls it now. */
  defer(callback: () => void): void;
  /** The definitions that the entity carries, by name. */
  components(entity: Entity): Carried[];
  /** A builder for a new entity. */
  entity(): EntityBuilder;
  /** A chainable wrapper. */
  entity(entity: Entity): EntityWrapper;
  /** A space is a hidden entity, which counts towards `maxEntities` while it has members. */
  space(name: string): Space;
  /** The space that the entity was spawned in. A dead one has none. */
  spaceOf(entity: Entity): Space | null;
}

/** Those that follow links between entities. A dead entity has none. */
export interface RelationCalls {
  /** The entity's oldest target. Under the orphan policy it may be dead. */
  target(entity: Entity, relation: AnyRelation): Entity | null;
  /** Oldest first. */
  targets(entity: Entity, relation: AnyRelation): EntityArray;
  /** Oldest pair first, disabled sources included. */
  sources(target: Entity, relation: AnyRelation): EntityArray;
  /** All that it reaches through targets, nearest first. */
  ancestors(entity: Entity, relation: AnyRelation): EntityArray;
  /** All that reach it through targets, nearest first. */
  descendants(entity: Entity, relation: AnyRelation): EntityArray;
  /** Its farthest ancestor, or itself if it has none. It must be alive. */
  root(entity: Entity, relation: AnyRelation): Entity;
  /** The entities whose field refers to `target`, by index. It scans the field's columns. */
  backrefs(target: Entity, field: Field): EntityArray;
}

/** A tilemap in one world. */
export interface TilemapAccess<Data extends NumberArray = NumberArray>
  extends ReadonlyTilemap<Data> {
  set(x: number, y: number, value: number): void;
}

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
  tilemap<Data extends NumberArray>(tilemap: Tilemap<Data>): TilemapAccess<Data>;
  /**
   * One field of many entities, all of which must have the component.
   *
   * Booleans come as 0 and 1. It remembers where the last list's entities are, so do all fields of
   * one list together.
   */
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
