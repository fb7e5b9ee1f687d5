import { layout } from "../host/addon.js";
import { allocate } from "../host/allocate.js";
import { DISABLED } from "../schema/define.js";
import { asEntities, type Entity } from "../schema/entity.js";
import { CHILD_OF } from "../schema/relations.js";
import { changeMany } from "./bulk.js";
import { lookUp } from "./pairs.js";
import type { Storage } from "./storage.js";
import { checkChangeable, submit } from "./structure.js";

const DISABLING = [DISABLED.bare];

export function setDisabled(
  storage: Storage,
  entity: Entity,
  disabled: boolean,
  withDescendants: boolean,
): void {
  const { commandBuffer, components, entities } = storage;
  if (entities.slotOf(entity) < 0) throw entities.notAlive(entity);
  const [op, bundles] = [disabled ? layout.opAdd : layout.opRemove, components.resolve(DISABLING)];
  if (!withDescendants) {
    submit(storage, op, entity, bundles);
    return;
  }
  checkChangeable(storage, op, bundles);
  // At its turn, so that the tree has the children that were queued before it.
  commandBuffer.defer(() => {
    if (entities.slotOf(entity) < 0) return;
    const descendants = lookUp(storage, "descendants", entity, CHILD_OF);
    const tree = asEntities(allocate(Float64Array, 1 + descendants.length));
    tree[0] = entity;
    tree.set(descendants, 1);
    changeMany(storage, op, tree, bundles);
  });
}
