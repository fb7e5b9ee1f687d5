// Structural changes to one entity. Each first tries to be a record and no more.

import { layout } from "../host/addon.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import { type ComponentInfo, carriedOf, type Packed } from "../schema/info.js";
import { NO_BUNDLES } from "./applier.js";
import { NO_BUNDLE, type RecordWriter } from "./journal.js";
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

/** Where a change is written if it takes nothing but a record. */
const writerOf = (storage: Storage) =>
  storage.mode.isBuffering ? storage.records : storage.journal;

/** Spawns what was spawned last, if that is this bundle and all is as it was. Otherwise gives 0. */
export function spawnAgain(storage: Storage, bundle: unknown): Entity | 0 {
  const { entities } = storage;
  const writer = writerOf(storage);
  if (!writer.canRepeat(opSpawn, bundle) || !entities.hasCapacity(1)) return 0;
  const entity = entities.takeNext();
  writer.repeat(entity);
  return entity;
}

/** Likewise adds or removes. "The same again" takes two words and no checks. */
export function changeAgain(
  storage: Storage,
  op: number,
  entity: Entity,
  bundle: unknown,
): boolean {
  const writer = writerOf(storage);
  if (!writer.canRepeat(op, bundle) || storage.entities.slotOf(entity) < 0) return false;
  writer.repeat(entity);
  return true;
}

// V8 makes no array of a rest parameter that is only indexed and spread. A second spread would cost
// more than these loops do.

export function spawn(storage: Storage, ...bundles: unknown[]): Entity {
  const { entities } = storage;
  const writer = writerOf(storage);
  let at = storage.components.areAllObserved || !entities.hasCapacity(1) ? -1 : writer.begin();
  for (let i = 0; i < bundles.length && at >= 0; i++) at = writer.put(at, bundles[i]);
  if (at < 0) return spawnInFull(storage, ...bundles);
  const entity = entities.takeNext();
  writer.end(opSpawn, entity, at, bundles.length === 1 ? bundles[0] : undefined);
  return entity;
}

function tryDespawn(writer: RecordWriter, entity: Entity): boolean {
  const at = writer.begin();
  if (at >= 0) writer.end(opDespawn, entity, at, NO_BUNDLE);
  return at >= 0;
}

const spawnInFull = (storage: Storage, ...bundles: unknown[]) =>
  spawnResolved(storage, resolveAdded(storage, bundles));

export function spawnResolved(
  { applier, entities, mode, commandBuffer }: Storage,
  bundles: readonly Packed[],
): Entity {
  mode.checkWrite("a spawn");
  const { queue } = commandBuffer;
  if (queue === undefined) return applier.spawn(bundles);
  entities.reserve(1);
  const entity = entities.takeNext();
  queue.push(opSpawn, entity, bundles);
  return entity;
}

export function despawn(storage: Storage, entity: Entity): void {
  if (storage.mode.isBuffering) despawnLater(storage, entity);
  else if (storage.applier.despawnsPlainly && changeAgain(storage, opDespawn, entity, NO_BUNDLE))
    storage.entities.release(entity);
  else if (storage.entities.isAliveHandle(entity)) despawnNow(storage, entity);
}

function despawnNow(storage: Storage, entity: Entity): void {
  if (storage.applier.despawnsPlainly && tryDespawn(storage.journal, entity))
    storage.entities.release(entity);
  else submit(storage, opDespawn, entity, NO_BUNDLES);
}

function despawnLater(storage: Storage, entity: Entity): void {
  const { entities, records, tell } = storage;
  if (!entities.isAliveHandle(entity)) return;
  if (records.canRepeat(opDespawn, NO_BUNDLE)) records.repeat(entity);
  else if (tell.changing !== undefined || !tryDespawn(records, entity))
    submit(storage, opDespawn, entity, NO_BUNDLES);
}

export function add(storage: Storage, entity: Entity, ...bundles: unknown[]): void {
  const { entities } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  const writer = writerOf(storage);
  let at = writer.begin();
  for (let i = 0; i < bundles.length && at >= 0; i++) at = writer.put(at, bundles[i]);
  if (at >= 0) writer.end(opAdd, entity, at, bundles.length === 1 ? bundles[0] : undefined);
  else addInFull(storage, entity, ...bundles);
}

const addInFull = (storage: Storage, entity: Entity, ...bundles: unknown[]) =>
  submit(storage, opAdd, entity, resolveAdded(storage, bundles));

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
  const writer = writerOf(storage);
  let at = writer.begin();
  for (let i = 0; i < definitions.length && at >= 0; i++) at = writer.put(at, definitions[i]);
  if (at >= 0)
    writer.end(opRemove, entity, at, definitions.length === 1 ? definitions[0] : undefined);
  else submit(storage, opRemove, entity, resolveRemoved(storage, definitions));
}
