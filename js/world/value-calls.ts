import { accessorsOf, type Cursor, cursorClass } from "../native/accessors.js";
import { gather, scatter } from "../native/gather.js";
import type { Storage } from "../native/storage.js";
import { remove } from "../native/structure.js";
import { checkEntityFirst, get, markChanged, setField, setValues } from "../native/values.js";
import { checkOneDefinition, refuseExtra } from "../schema/arity.js";
import { expected } from "../schema/check.js";
import { Access, accessOf, isOfSingleton } from "../schema/conditions.js";
import { type Entity, NOBODY } from "../schema/entity.js";
import type { NumberArray } from "../schema/fields/codec.js";
import type { FieldType } from "../schema/fields/types.js";
import { FieldInfo, fieldOf, infoOf, infoOfKind } from "../schema/info.js";
import type { Write } from "../schema/terms.js";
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
  ValueOf,
} from "../schema/types.js";
import { EntityCalls, listOf } from "./entity-calls.js";
import type { EntityList, OfSingleton, Out, Read, Readable, Written } from "./types.js";

function cursorAccess(term: unknown): Access {
  const access = accessOf(term, "a cursor or an accessor");
  if (access.info.kind !== "object" && access.info.isCarried) return access;
  throw expected("a cursor takes a component or a pair that has fields", term, "INVALID_QUERY");
}

/** The part of `World` that reads and writes values by handle. */
export class ValueCalls extends EntityCalls {
  readonly #storage: Storage;

  /** @internal */
  constructor(storage: Storage) {
    super(storage);
    this.#storage = storage;
  }

  /** One value, a plain copy (into `out`, if that is given), or an object. It must be there. */
  get<What extends Readable>(entity: Entity, what: What, out?: Out<What>): Read<What>;
  get<What extends OfSingleton>(singleton: What, out?: Out<What>): Read<What>;
  get(entity: unknown, what?: unknown, out?: unknown): unknown {
    if (isOfSingleton(entity)) return get(this.#storage, NOBODY, entity, what, true);
    return get(this.#storage, entity as Entity, what, out, true);
  }

  /** As `get`, but `undefined` if the entity is dead or lacks it. */
  tryGet<What extends Readable>(
    entity: Entity,
    what: What,
    out?: Out<What>,
  ): Read<What> | undefined {
    return get(this.#storage, entity, what, out, false) as Read<What> | undefined;
  }

  /** Writes one value, or the fields that are given. The entity must have the component. */
  set<What extends Readable>(entity: Entity, what: What, value: Written<What>): void;
  set<What extends OfSingleton>(singleton: What, value: Written<What>): void;
  set(entity: unknown, what: unknown, value?: unknown, extra?: unknown): void {
    if (extra !== undefined) refuseExtra("set", "give several fields as one object", extra);
    if (isOfSingleton(entity)) this.set(NOBODY, entity as never, what as never);
    else if (what instanceof FieldInfo) setField(this.#storage, entity as Entity, what, value);
    else setValues(this.#storage, entity as Entity, what, value, false);
  }

  /** As `set`, but the fields that are not given go back to their defaults. */
  replace<What extends AnyComponent | Pair>(
    entity: Entity,
    what: What,
    values?: Written<What>,
  ): void;
  replace<What extends AnySingleton>(singleton: What, values?: Written<What>): void;
  replace(entity: unknown, what?: unknown, values?: unknown): void {
    if (isOfSingleton(entity)) this.replace(NOBODY, entity as never, what as never);
    else if (what instanceof FieldInfo)
      throw expected("replace takes a whole component (set takes a field)", what);
    else setValues(this.#storage, entity as Entity, what, values, true);
  }

  /** Returns an entity's object, which is then never pooled, so it can be held past its removal. */
  keep<What extends AnyObjectComponent>(entity: Entity, component: What): Read<What> {
    const state = this.#storage.components.stateOf(infoOfKind("object", component));
    const instance = this.get(entity, component);
    state.objects?.disown(entity);
    return instance;
  }

  /** Removes an object component and returns its object, which is then never pooled. */
  take<What extends AnyObjectComponent>(entity: Entity, component: What): Read<What> {
    const state = this.#storage.components.stateOf(infoOfKind("object", component));
    const instance = this.get(entity, component);
    state.checkWritable(entity);
    state.objects?.disown(entity);
    remove(this.#storage, entity, component);
    return instance;
  }

  /** Tells readers and observers that an object has changed, which no comparison can see. */
  markChanged(entity: Entity, component: AnyObjectComponent | AnyComponent): void {
    checkEntityFirst(entity);
    const info = infoOf(component);
    if (info.kind !== "object" && info.kind !== "component")
      throw expected("markChanged takes an object component or a component with fields", component);
    markChanged(this.#storage, entity, info);
  }

  /** Random access with no allocation. Make it once and keep it. */
  cursor<C extends AnyComponent | Pair>(component: Write<C>): Cursor<AccessorOf<C>>;
  cursor<C extends AnyComponent | Pair>(component: C): Cursor<ReadonlyAccessorOf<C>>;
  cursor(term: unknown, extra?: unknown, next?: unknown): Cursor<object> {
    checkOneDefinition("cursor", extra, next);
    return this.#cursorFor(cursorAccess(term));
  }

  /** A live view that stays with this entity, wherever its row moves. */
  accessor<C extends AnyComponent | Pair>(entity: Entity, component: Write<C>): AccessorOf<C>;
  accessor<C extends AnyComponent | Pair>(entity: Entity, component: C): ReadonlyAccessorOf<C>;
  accessor(entity: Entity, term: unknown, extra?: unknown, next?: unknown): object {
    checkOneDefinition("accessor", extra, next);
    const access = cursorAccess(term);
    if (access.target !== 0) return this.#cursorFor(access).at(entity);
    return accessorsOf(this.#storage.components.stateOf(access.info), access.writable)(entity);
  }

  /** A live, writable view. */
  singleton<S extends AnySingleton>(singleton: S): AccessorOf<S> {
    const access = new Access(infoOfKind("singleton", singleton), 0, true);
    return this.#cursorFor(access).at(NOBODY) as AccessorOf<S>;
  }

  /** One field of many entities, all of which must have the component. */
  gather<Type extends FieldType<unknown, NumberArray>>(
    entities: EntityList,
    field: Field<Type>,
  ): ColumnOf<Type>;
  gather<Into extends NumberArray>(entities: EntityList, field: Field, out: Into): Into;
  gather(entities: EntityList, field: Field, out?: unknown): unknown {
    return gather(this.#storage, listOf(this.#storage, entities), fieldOf(field), out);
  }

  /** Writes one field of all of the entities, or of none if one lacks the component. */
  scatter<Type extends FieldType>(
    entities: EntityList,
    field: Field<Type>,
    values: Iterable<ValueOf<Type>> | ReadonlyColumn<unknown>,
  ): void {
    scatter(this.#storage, listOf(this.#storage, entities), fieldOf(field), values);
  }

  #cursorFor(access: Access): Cursor<object> {
    return new (cursorClass(access))(this.#storage.components.stateOf(access.info), access.target);
  }
}
