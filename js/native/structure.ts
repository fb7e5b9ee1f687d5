// Structural changes to one entity.
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { infoOf, type Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Storage } from "./storage.js";

const { opAdd, opDespawn, opRemove, opSpawn } = layout;
const NO_BUNDLES: readonly Packed[] = [];

export function spawn(storage: Storage, bundles: readonly unknown[]): Entity {
  const { entities } = storage;
  const entity = entities.next();
  const { queue } = storage.walks;
  if (queue === undefined) storage.journal.write(opSpawn, entity, bundles);
  else queue.push(opSpawn, entity, storage.components.resolve(bundles));
  return entities.take(entity);
}

export function despawn({ entities, walks }: Storage, entity: Entity): void {
  if (entities.isAliveHandle(entity)) walks.submit(opDespawn, entity, NO_BUNDLES);
}

export function add(storage: Storage, entity: Entity, bundles: readonly unknown[]): void {
  const { entities, walks } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  if (walks.holding) walks.submit(opAdd, entity, storage.components.resolve(bundles));
  else storage.journal.write(opAdd, entity, bundles);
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

export function resolveBare({ components }: Storage, definitions: readonly unknown[]): Packed[] {
  return components.resolve(definitions.map((definition) => infoOf(definition).bare));
}

export function remove(storage: Storage, entity: Entity, definitions: readonly unknown[]): void {
  const { entities, walks } = storage;
  for (let i = 0; i < definitions.length; i++) infoOf(definitions[i]);
  if (!entities.isAliveHandle(entity)) return;
  if (walks.holding) walks.submit(opRemove, entity, resolveBare(storage, definitions));
  else storage.journal.write(opRemove, entity, definitions);
}
