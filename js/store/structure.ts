// Structural changes to one entity. Each tries the journal alone first.

import { layout } from "../host/addon.js";
import { DISABLED } from "../schema/define.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import { type ComponentInfo, carriedOf, type Packed } from "../schema/info.js";
import { NO_BUNDLES } from "./applier.js";
import { NO_BUNDLE } from "./journal.js";
import { checkCycles, checkTargets } from "./pairs.js";
import type { Storage } from "./storage.js";

const { opAdd, opDespawn, opRemove, opSpawn } = layout;

/** What `spawn` and `add` were given, checked. */
export function resolveAdded(storage: Storage, bundles: readonly unknown[]): Packed[] {
  const packed = storage.components.resolve(bundles);
  checkTargets(storage, packed);
  return packed;
}

export function resolveRemoved(storage: Storage, definitions: readonly unknown[]): Packed[] {
  return storage.components.resolve(definitions, carriedOf);
}

/** Transient components are no part of a recording. */
export function checkChangeable({ mode }: Storage, op: number, bundles: readonly Packed[]): void {
  if (!mode.refusesWrites) return;
  const infos = bundles.flatMap(({ components }) => components);
  if (op === opDespawn || infos.some(({ traits }) => !traits.transient))
    mode.checkWrite(op === opDespawn ? "a despawn" : "a change of components");
}

/** Applies or queues an add, a remove or a despawn of a live entity, whose bundles are resolved. */
export function submit(
  storage: Storage,
  op: number,
  entity: Entity,
  bundles: readonly Packed[],
): void {
  checkChangeable(storage, op, bundles);
  const queue = storage.commandBuffer.queueFor(entity);
  if (queue !== undefined) {
    if (op === opAdd) checkCycles(storage, [entity], bundles, "queued");
    queue.push(op, entity, bundles);
  } else if (op === opDespawn) storage.applier.despawn([entity]);
  else storage.applier.change(op, [entity], bundles);
}

/** Whether a change can be written as "the same again", which takes two words and no checks. */
const canRepeat = ({ journal, mode }: Storage, op: number, bundle: unknown) =>
  journal.canRepeat(op, bundle) && !mode.isBuffering;

/** Spawns what was spawned last, if that is this bundle and all is as it was. Otherwise gives 0. */
export function spawnAgain(storage: Storage, bundle: unknown): Entity | 0 {
  const { entities } = storage;
  if (!canRepeat(storage, opSpawn, bundle) || !entities.hasCapacity(1)) return 0;
  const entity = entities.take(entities.next());
  storage.journal.repeat(entity);
  return entity;
}

/** Likewise adds or removes. */
export function changeAgain(
  storage: Storage,
  op: number,
  entity: Entity,
  bundle: unknown,
): boolean {
  if (!canRepeat(storage, op, bundle) || storage.entities.slotOf(entity) < 0) return false;
  storage.journal.repeat(entity);
  return true;
}

export function spawn(storage: Storage, ...bundles: unknown[]): Entity {
  const { entities, mode } = storage;
  if (!mode.isBuffering && !storage.components.areAllObserved) {
    const entity = entities.next();
    if (storage.journal.tryWrite(opSpawn, entity, bundles)) return entities.take(entity);
  }
  return spawnResolved(storage, resolveAdded(storage, bundles));
}

export function spawnResolved(
  { applier, entities, mode, commandBuffer }: Storage,
  bundles: readonly Packed[],
): Entity {
  mode.checkWrite("a spawn");
  const { queue } = commandBuffer;
  if (queue === undefined) return applier.spawn(bundles);
  const entity = entities.take(entities.next());
  queue.push(opSpawn, entity, bundles);
  return entity;
}

export function despawn(storage: Storage, entity: Entity): void {
  if (storage.applier.despawnsPlainly && changeAgain(storage, opDespawn, entity, NO_BUNDLE)) {
    storage.entities.release(entity);
  } else if (storage.entities.isAliveHandle(entity)) despawnAlive(storage, entity);
}

function despawnAlive(storage: Storage, entity: Entity): void {
  const isPlain = !storage.mode.isBuffering && storage.applier.despawnsPlainly;
  if (isPlain && storage.journal.tryWrite(opDespawn, entity, NO_BUNDLES))
    storage.entities.release(entity);
  else submit(storage, opDespawn, entity, NO_BUNDLES);
}

export function add(storage: Storage, entity: Entity, ...bundles: unknown[]): void {
  const { entities } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  if (!storage.mode.isBuffering && storage.journal.tryWrite(opAdd, entity, bundles)) return;
  submit(storage, opAdd, entity, resolveAdded(storage, bundles));
}

export function insert(storage: Storage, entity: Entity, bundles: readonly unknown[]): void {
  const { components, commandBuffer } = storage;
  const refuseIfThere = (info: ComponentInfo, target: number) => {
    const queued = commandBuffer
      .queueDeciding(entity, info, target)
      ?.willHave(entity, info, target);
    if (!(queued ?? components.stateOf(info).isOn(entity, target))) return;
    const message = `${showEntity(entity)} already has ${info.name}: use add or set to change it`;
    throw new EcsError("ALREADY_PRESENT", message);
  };
  for (const packed of resolveAdded(storage, bundles)) {
    for (const info of packed.components) if (info.kind !== "relation") refuseIfThere(info, 0);
    for (const { info, target } of packed.extras) if (target) refuseIfThere(info, target);
  }
  add(storage, entity, ...bundles);
}

export function remove(storage: Storage, entity: Entity, ...definitions: unknown[]): void {
  for (let i = 0; i < definitions.length; i++) carriedOf(definitions[i]);
  if (!storage.entities.isAliveHandle(entity)) return;
  if (!storage.mode.isBuffering && storage.journal.tryWrite(opRemove, entity, definitions)) return;
  submit(storage, opRemove, entity, resolveRemoved(storage, definitions));
}

const DISABLING = [DISABLED.bare];

export function setDisabled(storage: Storage, entity: Entity, disabled: boolean): void {
  const { components, entities } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  submit(storage, disabled ? opAdd : opRemove, entity, components.resolve(DISABLING));
}
