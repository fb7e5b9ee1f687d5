import { emit } from "../../changes/events.js";
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import type { Entity } from "../../schema/entity.js";
import type { Liveness } from "../../schema/fields/codec.js";
import type { Packed } from "../../schema/info.js";
import { mapReferences } from "../../schema/packed-words.js";
import { setDisabled } from "../../store/disabling.js";
import { Reactions } from "../../store/reactions.js";
import { add, despawn, remove, spawn } from "../../store/structure.js";
import { paint } from "../../store/tilemaps.js";
import { spawnGroup } from "../entities/group.js";
import type { Command } from "./command.js";

export type SpawnIn = (space: string, bundles: readonly Packed[]) => Entity;

function set(
  storage: TrackedStorage,
  entity: Entity,
  { components, words, extras }: Packed,
): boolean {
  const [info, extra] = [components[0], extras.at(0)];
  const state = storage.components.stateOf(info);
  const row = state.find(entity, extra?.target);
  if (row < 0) return false;
  state.checkWritable(entity, extra?.target);
  if (state.objects === undefined) {
    storage.mirror.table(state.table).write(info, words, row);
    state.wrote(entity);
  } else if (extra?.instance && state.objects.attach(entity, { instance: extra.instance })) {
    state.writes?.mark(entity);
  }
  return true;
}

/** Whether its entity is dead, or the target of a pair that it adds or sets. */
export function namesTheDead({ op, entity, bundles }: Command, world: Liveness): boolean {
  const isDead = (handle = 0) => handle !== 0 && !world.isAlive(handle);
  const hasDeadTarget = ({ extras }: Packed) => extras.some(({ target }) => isDead(target));
  return isDead(entity) || (op !== "remove" && bundles.some(hasDeadTarget));
}

/** The command with `null` for each reference to an entity that is dead in `world`. */
export function withoutDeadReferences(command: Command, world: Liveness): Command {
  const ifAlive = (entity: number) => (world.isAlive(entity) ? entity : null);
  return { ...command, bundles: command.bundles.map((it) => mapReferences(it, ifAlive)) };
}

/** Returns the command's entity, a new one for a spawn, or `null` if it was skipped. Not for iterations. */
export function apply(storage: TrackedStorage, command: Command, spawnIn: SpawnIn): Entity | null {
  const { op, entity, bundles, space, cells, imported } = command;
  if (command.isMuted) {
    const unmuted = { ...command, isMuted: false };
    return storage.commandBuffer.reacting(new Reactions(storage, undefined), () =>
      apply(storage, unmuted, spawnIn),
    );
  }
  if (namesTheDead(command, storage.entities)) return null;
  if (space !== undefined) return spawnIn(space, bundles);
  if (op === "spawn") return spawn(storage, ...bundles);
  if (op === "set") return bundles.every((it) => set(storage, entity, it)) ? entity : null;
  if (op === "despawn") despawn(storage, entity);
  else if (op === "add") add(storage, entity, ...bundles);
  else if (op === "remove") remove(storage, entity, ...bundles.map(removable));
  else if (op === "emit") for (const event of bundles) emit(storage, event);
  else if (cells) paint(storage.components.stateOf(cells.info), cells.strokes);
  else if (op === "compare") storage.comparison.flushAll();
  else if (imported) spawnGroup(storage, imported.group, imported.spawned);
  else setDisabled(storage, entity, op.startsWith("disable"), op.endsWith("Tree"));
  return entity;
}

const removable = (packed: Packed) => (packed.pair ? packed : packed.components[0].definition);
