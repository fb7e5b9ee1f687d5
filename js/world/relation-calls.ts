import { natively } from "../native/addon.js";
import { lookUp } from "../native/pairs.js";
import type { Storage } from "../native/storage.js";
import { refuseExtra } from "../schema/arity.js";
import { expected } from "../schema/check.js";
import { asEntities, type Entity, type EntityArray } from "../schema/entity.js";
import { fieldOf, infoOfKind } from "../schema/info.js";
import type { AnyRelation, Field } from "../schema/types.js";
import { instantiate } from "./instantiate.js";
import { ValueCalls } from "./value-calls.js";

/** The part of `World` that follows links between entities. A dead entity has none. */
export class RelationCalls extends ValueCalls {
  readonly #storage: Storage;

  /** @internal */
  constructor(storage: Storage) {
    super(storage);
    this.#storage = storage;
  }

  /** The entity's oldest target. Under the orphan policy it may be dead. */
  target(entity: Entity, relation: AnyRelation): Entity | null {
    const state = this.#storage.components.stateOf(infoOfKind("relation", relation));
    return (state.targetOf(entity) as Entity) || null;
  }

  /** Oldest first. */
  targets(entity: Entity, relation: AnyRelation): EntityArray {
    return lookUp(this.#storage, "targets", entity, infoOfKind("relation", relation));
  }

  /** Oldest pair first, disabled sources included. */
  sources(target: Entity, relation: AnyRelation): EntityArray {
    return lookUp(this.#storage, "sources", target, infoOfKind("relation", relation));
  }

  /** All that it reaches through targets, nearest first. */
  ancestors(entity: Entity, relation: AnyRelation): EntityArray {
    return lookUp(this.#storage, "ancestors", entity, infoOfKind("relation", relation));
  }

  /** All that reach it through targets, nearest first. */
  descendants(entity: Entity, relation: AnyRelation): EntityArray {
    return lookUp(this.#storage, "descendants", entity, infoOfKind("relation", relation));
  }

  /** Its farthest ancestor, or itself if it has none. It must be alive. */
  root(entity: Entity, relation: AnyRelation): Entity {
    if (!this.isAlive(entity)) throw this.#storage.entities.notAlive(entity);
    return this.ancestors(entity, relation).at(-1) ?? entity;
  }

  /** Copies an entity and its descendants under `ChildOf`. Each copy is enabled, and `IsA` its original. */
  instantiate(prefab: Entity): Entity;
  instantiate(prefab: Entity, extra?: unknown, next?: unknown): Entity {
    if (Object(extra) === extra)
      refuseExtra("instantiate", "add to the copy that it returns", extra, next);
    return instantiate(this.#storage, prefab);
  }

  /** The entities whose field refers to `target`, by index. It scans the field's columns. */
  backrefs(target: Entity, field: Field): EntityArray {
    const { components, entities, mirror } = this.#storage;
    const { codec, component, id } = fieldOf(field);
    if (!codec.holdsEntities || !component.isCarried) {
      throw expected("backrefs takes a component's field that holds t.ref()", field);
    }
    components.stateOf(component);
    mirror.sync();
    const handle = entities.isAliveHandle(target) ? target : 0;
    return asEntities(natively(() => mirror.native.backrefs(id, handle)));
  }
}
