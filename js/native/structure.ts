// Structural changes to one entity.
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { infoOf, type Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Storage } from "./storage.js";

const { opAdd, opDespawn, opRemove, opSpawn } = layout;
const NO_BUNDLES: readonly Packed[] = [];

export function spawn(storage: Storage, bundles: unknown[]): Entity {
  const { components, entities, journal, walks } = storage;
  const packed = components.resolve(bundles);
  const entity = entities.next();
  const { queue } = walks;
  if (queue === undefined) journal.write(opSpawn, entity, packed);
  else queue.push(opSpawn, entity, packed);
  return entities.take(entity);
}

export function despawn({ entities, walks }: Storage, entity: Entity): void {
  if (entities.isAliveHandle(entity)) walks.submit(opDespawn, entity, NO_BUNDLES);
}

export function add(storage: Storage, entity: Entity, bundles: unknown[]): void {
  const { components, entities, walks } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  walks.submit(opAdd, entity, components.resolve(bundles));
}

export function insert(storage: Storage, entity: Entity, bundles: unknown[]): void {
  const { components, walks } = storage;
  for (const packed of components.resolve(bundles)) {
    for (const info of packed.components) {
      const queued = walks.queueDeciding(entity, info)?.willHave(entity, info);
      if (!(queued ?? components.stateOf(info).isOn(entity))) continue;
      const message = `${showEntity(entity)} already has ${info.name}: use add or set to change it`;
      throw new EcsError("ALREADY_PRESENT", message);
    }
  }
  add(storage, entity, bundles);
}

/** Turns a list of definitions into bundles without values. */
export function resolveBare({ components }: Storage, definitions: unknown[]): Packed[] {
  for (let i = 0; i < definitions.length; i++) {
    definitions[i] = components.stateOf(infoOf(definitions[i])).info.bare;
  }
  return definitions as Packed[];
}

export function remove(storage: Storage, entity: Entity, definitions: unknown[]): void {
  const packed = resolveBare(storage, definitions);
  if (storage.entities.isAliveHandle(entity)) storage.walks.submit(opRemove, entity, packed);
}
