import { layout } from "../native/addon.js";
import { toEntityArray } from "../native/arrays.js";
import { changeMany, spawnMany } from "../native/bulk.js";
import type { Storage } from "../native/storage.js";
import {
  add,
  changeAgain,
  despawn,
  insert,
  remove,
  resolveAdded,
  resolveRemoved,
  setDisabled,
  spawn,
  spawnAgain,
} from "../native/structure.js";
import { LiveWalkable } from "../query/query.js";
import { byName, itemsOf } from "../query/subject.js";
import { checkOneDefinition, checkOneEntity } from "../schema/arity.js";
import { checkFunction } from "../schema/check.js";
import { DISABLED } from "../schema/define.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { carriedOf } from "../schema/info.js";
import type { BundleLike, Carried, Pair } from "../schema/types.js";
import type { EntityList } from "./types.js";

const { opAdd, opDespawn, opRemove } = layout;

/** @internal */
export function listOf(storage: Storage, entities: EntityList): EntityArray {
  if (!(entities instanceof LiveWalkable)) return toEntityArray(entities);
  if (LiveWalkable.selectionOf(entities).storage === storage) return entities.entities();
  throw new EcsError("INVALID_ARGUMENT", "that query belongs to another world");
}

/** The part of `World` that makes entities and changes what they carry. */
export class EntityCalls {
  readonly #storage: Storage;

  /** @internal */
  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** Later bundles override the fields of earlier ones. */
  spawn(...bundles: BundleLike[]): Entity {
    // Spreading a rest parameter, unlike passing it on, lets V8 leave its array out.
    return (
      (bundles.length === 1 && spawnAgain(this.#storage, bundles[0])) ||
      spawn(this.#storage, ...bundles)
    );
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
    changeMany(this.#storage, opDespawn, listOf(this.#storage, entities), []);
  }

  /** A new component starts from its defaults; one that is there keeps the fields not given. */
  add(entity: Entity, ...bundles: BundleLike[]): void {
    if (bundles.length === 1 && changeAgain(this.#storage, opAdd, entity, bundles[0])) return;
    add(this.#storage, entity, ...bundles);
  }

  /** Adds to all of them, or to none if one is dead. */
  addMany(entities: EntityList, ...bundles: BundleLike[]): void {
    const list = listOf(this.#storage, entities);
    changeMany(this.#storage, opAdd, list, resolveAdded(this.#storage, bundles));
  }

  /** As `add`, but an error if the entity has one of the components. */
  insert(entity: Entity, ...bundles: BundleLike[]): void {
    insert(this.#storage, entity, bundles);
  }

  /** Does nothing for what is absent, or an entity that is dead. A relation stands for all its pairs. */
  remove(entity: Entity, ...definitions: (Carried | Pair)[]): void {
    if (definitions.length === 1 && changeAgain(this.#storage, opRemove, entity, definitions[0]))
      return;
    remove(this.#storage, entity, ...definitions);
  }

  removeMany(entities: EntityList, ...definitions: (Carried | Pair)[]): void {
    const list = listOf(this.#storage, entities);
    changeMany(this.#storage, opRemove, list, resolveRemoved(this.#storage, definitions));
  }

  /** The entity keeps its data and leaves every query. */
  disable(entity: Entity): void;
  disable(entity: Entity, extra?: unknown, next?: unknown): void {
    checkOneEntity("disable", extra, next);
    setDisabled(this.#storage, entity, true);
  }

  enable(entity: Entity): void;
  enable(entity: Entity, extra?: unknown, next?: unknown): void {
    checkOneEntity("enable", extra, next);
    setDisabled(this.#storage, entity, false);
  }

  isDisabled(entity: Entity): boolean {
    return this.#storage.components.stateOf(DISABLED).isOn(entity);
  }

  /** During a walk, queues the callback among the structural changes. Otherwise calls it now. */
  defer(callback: () => void): void {
    checkFunction(callback, "the argument of defer");
    this.#storage.walks.defer(callback);
  }

  isAlive(entity: Entity): boolean {
    return this.#storage.entities.slotOf(entity) >= 0;
  }

  has(entity: Entity, definition: Carried | Pair): boolean;
  has(entity: Entity, definition: unknown, extra?: unknown, next?: unknown): boolean {
    if (extra !== undefined) checkOneDefinition("has", extra, next);
    const { components, extras } = carriedOf(definition);
    const target = extras.length > 0 ? extras[0].target : 0;
    return this.#storage.components.stateOf(components[0]).isOn(entity, target);
  }

  /** The definitions that the entity carries, by name. */
  components(entity: Entity): Carried[] {
    const { entities } = this.#storage;
    if (!entities.isAlive(entity)) throw entities.notAlive(entity);
    const infos = new Set(itemsOf(this.#storage, entity).map(({ info }) => info));
    const shown = [...infos].filter(({ traits }) => !traits.hidden).sort(byName);
    return shown.map(({ definition }) => definition as Carried);
  }
}
