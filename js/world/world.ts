import { type Cursor, cursorClass } from "../native/accessors.js";
import { layout, natively } from "../native/addon.js";
import { toEntityArray } from "../native/arrays.js";
import { changeMany, spawnMany } from "../native/bulk.js";
import { nativeExecutor } from "../native/executor.js";
import { gather, scatter } from "../native/gather.js";
import { Storage } from "../native/storage.js";
import type { Store } from "../native/store.js";
import { add, despawn, insert, remove, resolveBare, spawn } from "../native/structure.js";
import { get, setField, setPacked } from "../native/values.js";
import { LiveQuery, Queries, type Query } from "../query/query.js";
import { Shape } from "../query/shape.js";
import { Schedule } from "../schedule/schedule.js";
import { systemInfoOf } from "../schedule/system.js";
import type { Explanation, System } from "../schedule/types.js";
import { checkFunction, expected } from "../schema/check.js";
import type { NumberArray } from "../schema/codec.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { FieldType } from "../schema/field-types.js";
import { dataInfoOf, FieldInfo, fieldOf, infoOf, Packed } from "../schema/info.js";
import { accessOf, type Term, type Write } from "../schema/terms.js";
import type {
  Accessor,
  AnyComponent,
  BundleLike,
  ColumnOf,
  Definition,
  Field,
  ReadonlyAccessor,
  ReadonlyColumn,
  SchemaOf,
  ValueOf,
  Values,
} from "../schema/types.js";
import { type WorldOptions, withDefaults } from "./options.js";

/** An array, an `EntityArray`, a query, or any other iterable of entities. */
export type EntityList = Iterable<Entity> | Float64Array;

export interface WorldStats {
  entities: number;
  tables: number;
  definitions: number;
  queries: number;
  systems: number;
  /** The native memory of tables and entity slots: what `maxBytes` limits. */
  bytes: number;
}

let scheduleOf: (world: World) => Schedule;

/** Entities, their components and the systems that run over them. Worlds share nothing. */
export class World {
  readonly #storage: Storage;
  readonly #queries: Queries;
  readonly #schedule: Schedule;
  readonly #dt: number;

  static {
    scheduleOf = (world) => world.#schedule;
  }

  constructor(options: WorldOptions = {}) {
    const { tickRate, executor, capacity, maxEntities, maxBytes, checks } = withDefaults(options);
    this.#dt = 1 / tickRate;
    this.#storage = new Storage(maxEntities, maxBytes, checks);
    this.#queries = new Queries(this.#storage);
    this.#schedule = new Schedule(this, this.#storage, this.#queries, nativeExecutor(executor));
    this.#storage.entities.reserve(capacity);
  }

  get store(): Store {
    return this.#storage.mirror.native;
  }

  /** The ticks that have finished. */
  get tick(): number {
    return this.#schedule.tick;
  }

  get entityCount(): number {
    return this.#storage.entities.count;
  }

  /** Makes definitions known before their first use. */
  register(...definitions: Definition[]): void {
    for (const info of definitions.map(infoOf)) this.#storage.components.stateOf(info);
  }

  /** The definitions that this world has met. */
  definitions(): Definition[] {
    const states = this.#storage.components.byName.values();
    return Array.from(states, ({ info }) => info.definition as Definition);
  }

  definition(name: string): Definition | undefined {
    return this.#storage.components.byName.get(name)?.info.definition as Definition | undefined;
  }

  /** Later bundles override the fields of earlier ones. */
  spawn(...bundles: BundleLike[]): Entity {
    return spawn(this.#storage, bundles);
  }

  /** Spawns all of them, or none. */
  spawnMany(count: number, ...bundles: BundleLike[]): EntityArray {
    return spawnMany(this.#storage, count, bundles);
  }

  /** Does nothing if the entity is dead already. */
  despawn(entity: Entity): void {
    despawn(this.#storage, entity);
  }

  despawnMany(entities: EntityList): void {
    changeMany(this.#storage, layout.opDespawn, this.#listOf(entities), []);
  }

  /** A new component starts from its defaults; one that is there keeps the fields not given. */
  add(entity: Entity, ...bundles: BundleLike[]): void {
    add(this.#storage, entity, bundles);
  }

  /** Adds to all of them, or to none if one is dead. */
  addMany(entities: EntityList, ...bundles: BundleLike[]): void {
    const packed = this.#storage.components.resolve(bundles);
    changeMany(this.#storage, layout.opAdd, this.#listOf(entities), packed);
  }

  /** As `add`, but an error if the entity has one of the components. */
  insert(entity: Entity, ...bundles: BundleLike[]): void {
    insert(this.#storage, entity, bundles);
  }

  /** Does nothing for a component that is absent, or an entity that is dead. */
  remove(entity: Entity, ...definitions: Definition[]): void {
    remove(this.#storage, entity, definitions);
  }

  removeMany(entities: EntityList, ...definitions: Definition[]): void {
    const packed = resolveBare(this.#storage, definitions);
    changeMany(this.#storage, layout.opRemove, this.#listOf(entities), packed);
  }

  /** During a walk, queues the callback among the structural changes. Otherwise calls it now. */
  defer(callback: () => void): void {
    checkFunction(callback, "the argument of defer");
    this.#storage.walks.defer(callback);
  }

  isAlive(entity: Entity): boolean {
    return this.#storage.entities.slotOf(entity) >= 0;
  }

  has(entity: Entity, definition: Definition): boolean {
    return this.#storage.components.stateOf(infoOf(definition)).isOn(entity);
  }

  /** One value. The entity must have the component. */
  get<Type extends FieldType>(entity: Entity, field: Field<Type>): ValueOf<Type>;
  /** A plain copy, into `out` if that is given. The entity must have the component. */
  get<C extends AnyComponent>(
    entity: Entity,
    component: C,
    out?: Partial<Values<SchemaOf<C>>>,
  ): Values<SchemaOf<C>>;
  get(entity: Entity, what: unknown, out?: object): unknown {
    return get(this.#storage, entity, what, out, true);
  }

  /** As `get`, but `undefined` if the entity is dead or lacks the component. */
  tryGet<Type extends FieldType>(entity: Entity, field: Field<Type>): ValueOf<Type> | undefined;
  tryGet<C extends AnyComponent>(
    entity: Entity,
    component: C,
    out?: Partial<Values<SchemaOf<C>>>,
  ): Values<SchemaOf<C>> | undefined;
  tryGet(entity: Entity, what: unknown, out?: object): unknown {
    return get(this.#storage, entity, what, out, false);
  }

  /** Writes one value. The entity must have the component. */
  set<Type extends FieldType>(entity: Entity, field: Field<Type>, value: ValueOf<Type>): void;
  /** Writes the fields that are given. The entity must have the component. */
  set<C extends AnyComponent>(
    entity: Entity,
    component: C,
    values: Partial<Values<SchemaOf<C>>>,
  ): void;
  set(entity: Entity, what: unknown, value: unknown): void {
    if (what instanceof FieldInfo) setField(this.#storage, entity, what, value);
    else setPacked(this.#storage, entity, dataInfoOf(what).pack(value));
  }

  /** As `set`, but the fields that are not given go back to their defaults. */
  replace<C extends AnyComponent>(
    entity: Entity,
    component: C,
    values: Partial<Values<SchemaOf<C>>> = {},
  ): void {
    const info = dataInfoOf(component);
    const { components, words } = info.pack(values);
    const all = info.defaults.words.concat(words.slice(1));
    setPacked(this.#storage, entity, new Packed(components, all));
  }

  /** Random access with no allocation. Make it once and keep it. */
  cursor<C extends AnyComponent>(component: Write<C>): Cursor<Accessor<SchemaOf<C>>>;
  cursor<C extends AnyComponent>(component: C): Cursor<ReadonlyAccessor<SchemaOf<C>>>;
  cursor(term: unknown): Cursor<object> {
    const access = accessOf(term, "a cursor or an accessor");
    return new (cursorClass(access))(this.#storage.components.stateOf(access.info));
  }

  /** A live view that stays with this entity, wherever its row moves. */
  accessor<C extends AnyComponent>(entity: Entity, component: Write<C>): Accessor<SchemaOf<C>>;
  accessor<C extends AnyComponent>(entity: Entity, component: C): ReadonlyAccessor<SchemaOf<C>>;
  accessor(entity: Entity, term: unknown): object {
    return this.cursor(term as AnyComponent).at(entity);
  }

  /** One field of many entities, all of which must have the component. */
  gather<Type extends FieldType>(entities: EntityList, field: Field<Type>): ColumnOf<Type>;
  gather<Out extends NumberArray>(entities: EntityList, field: Field, out: Out): Out;
  gather(entities: EntityList, field: Field, out?: unknown): unknown {
    return gather(this.#storage, this.#listOf(entities), fieldOf(field), out);
  }

  /** Writes one field of all of the entities, or of none if one lacks the component. */
  scatter<Type extends FieldType>(
    entities: EntityList,
    field: Field<Type>,
    values: Iterable<ValueOf<Type>> | ReadonlyColumn<unknown>,
  ): void {
    scatter(this.#storage, this.#listOf(entities), fieldOf(field), values);
  }

  /** The same terms give the same query. */
  query<const Terms extends readonly Term[]>(...terms: Terms): Query<Terms> {
    return this.#queries.of(new Shape(terms)) as unknown as Query<Terms>;
  }

  /** Compiles their kernels. Adds all of them, or none. They run from the next step on. */
  addSystems(...systems: System[]): void {
    this.#schedule.add(systems.map(systemInfoOf));
  }

  removeSystems(...systems: System[]): void {
    this.#schedule.remove(systems.map(systemInfoOf));
  }

  /** Runs every system once, and counts a tick. */
  step(): void {
    this.#schedule.step(this.#dt);
  }

  /** Runs one system, added or not, and counts no tick. */
  runSystem(system: System, dt: number = this.#dt): void {
    if (!Number.isFinite(dt)) throw expected("dt must be a finite number", dt);
    this.#schedule.runAlone(systemInfoOf(system), dt);
  }

  /** Despawns every entity. Systems, queries and the tick stay, and so does the memory. */
  clear(): void {
    this.#storage.walks.refuseDuringWalk("clear");
    this.#storage.mirror.change((native) => native.clear());
  }

  /** Gives back the memory of empty tables and spare rows. */
  compact(): void {
    this.#storage.walks.refuseDuringWalk("compact");
    this.#storage.mirror.compact();
  }

  stats(): WorldStats {
    const { components, mirror } = this.#storage;
    mirror.sync();
    return {
      entities: this.entityCount,
      tables: mirror.tableCount,
      definitions: components.byName.size,
      queries: this.#queries.size,
      systems: this.#schedule.size,
      bytes: natively(() => mirror.native.usedBytes()),
    };
  }

  /** Frees the world's memory, as soon as the outermost walk or step under way has returned. */
  dispose(): void {
    this.#storage.walks.whenIdle(() => this.#storage.mirror.dispose());
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #listOf(entities: EntityList): EntityArray {
    if (!(entities instanceof LiveQuery)) return toEntityArray(entities);
    if (LiveQuery.selectionOf(entities).storage === this.#storage) return entities.entities();
    throw new EcsError("INVALID_ARGUMENT", "that query belongs to another world");
  }
}

/** Tells whether a system was vectorised, and if not, why. */
export function explain(world: World, system: System): Explanation {
  if (!(world instanceof World)) throw expected("explain takes a world first", world);
  return scheduleOf(world).explain(systemInfoOf(system));
}
