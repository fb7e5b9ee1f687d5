// Which entities a peer predicts: those that it owns, and that have something to predict.
import type { World } from "../../schema/api/world.js";
import type { Entity } from "../../schema/entity.js";
import { FieldInfo } from "../../schema/info.js";
import { ChildOf } from "../../schema/relations.js";
import type { ReplicaPast } from "../client/types.js";
import type { Config } from "../replication/config.js";

export function claimsIn(world: World, peer: Entity | null, config: Config): Entity[] {
  const { owner, predicted } = config;
  if (peer === null || !world.isAlive(peer)) return [];
  const owned = new Set([peer]);
  if (owner instanceof FieldInfo)
    for (const it of world.backrefs(peer, owner as never)) owned.add(it);
  else if (owner) for (const it of world.descendants(peer, ChildOf)) owned.add(it);
  const definitions = Array.from(predicted, (it) => it.definition as never);
  return [...owned].filter((it) => definitions.some((definition) => world.has(it, definition)));
}

export function isClaimIn(
  past: ReplicaPast,
  entity: Entity,
  peer: Entity,
  config: Config,
): boolean {
  const { owner, predicted } = config;
  if (!past.isAlive(entity)) return false;
  let top: unknown = entity;
  if (owner instanceof FieldInfo) top = past.tryGet(entity, owner as never);
  else if (owner) while (top !== null && top !== peer) top = past.target(top as Entity, ChildOf);
  return top === peer && [...predicted].some((it) => past.has(entity, it.definition as never));
}
