// A command, and the calls that check and make one. They need no world.

import type { Commands, SpawnTicket } from "../../schema/api/commands.js";
import { dataOf, isOfSingleton } from "../../schema/conditions.js";
import { type Entity, NOBODY } from "../../schema/entity.js";
import {
  checkName,
  checkOneEntity,
  EcsError,
  expected,
  wantsDescendants,
} from "../../schema/errors/index.js";
import {
  type ComponentInfo,
  carriedOf,
  FieldInfo,
  infoOfKind,
  Packed,
  packedOf,
} from "../../schema/info.js";
import { isHandle } from "../../schema/relations.js";
import type { Strokes } from "../../schema/tilemap.js";
import type { Group } from "../entities/group.js";

export const OPS = [
  "spawn",
  "despawn",
  "add",
  "remove",
  "set",
  "enable",
  "disable",
  "emit",
  "compare",
  "paint",
  "enableTree",
  "disableTree",
  "spawnGroup",
] as const;

export interface Command {
  readonly op: (typeof OPS)[number];
  /** 0 for a spawn, an event or a singleton. */
  readonly entity: Entity;
  /** For `set` and `emit`, exactly one. That of a `set` has no pair's target among its words. */
  readonly bundles: readonly Packed[];
  /** For a spawn, the name of its space. */
  readonly space?: string;
  /** For `paint`. */
  readonly cells?: { readonly info: ComponentInfo; readonly strokes: Strokes };
  /** For `spawnGroup`, which fills `spawned`. */
  readonly imported?: { readonly group: Group; readonly spawned: Entity[] };
  /** Whether its observers hear of it and change nothing, as in an undo. */
  readonly isMuted?: boolean;
}

function handle(entity: unknown): Entity {
  if (isHandle(entity)) return entity as Entity;
  throw expected("a command takes an entity (a ticket has one once it is done)", entity);
}

function added(bundle: unknown): Packed {
  const packed = packedOf(bundle);
  const bare = packed.extras.find(({ target }) => target === 0)?.info.name;
  if (bare === undefined) return packed;
  throw new EcsError("INVALID_ARGUMENT", `${bare} needs a target: ${bare}(entity)`);
}

function written(what: unknown, value: unknown): Packed {
  if (what instanceof FieldInfo) return what.pack(value);
  const { info, target } = dataOf(what);
  if (info.kind === "object") return info.adopting(value);
  const packed = info.pack(value);
  return target === 0 ? packed : new Packed(packed.components, packed.words, [{ info, target }]);
}

export function commandCalls(
  give: (command: Command) => void,
  spawn: (command: Command) => SpawnTicket,
): Commands {
  const onEntity = (op: Command["op"], entity: unknown, bundles: Packed[] = []) =>
    give({ op, entity: handle(entity), bundles });
  const toggle =
    (op: "enable" | "disable") => (entity: unknown, options?: unknown, next?: unknown) =>
      onEntity(wantsDescendants(op, options, next) ? `${op}Tree` : op, entity);
  return {
    spawn: (...bundles) => spawn({ op: "spawn", entity: NOBODY, bundles: bundles.map(added) }),
    spawnIn(space, ...bundles) {
      checkName(space, "a space");
      return spawn({ op: "spawn", entity: NOBODY, bundles: bundles.map(added), space });
    },
    despawn(entity, extra?: unknown, next?: unknown) {
      checkOneEntity("despawn", extra, next);
      onEntity("despawn", entity);
    },
    add: (entity, ...bundles) => onEntity("add", entity, bundles.map(added)),
    remove: (entity, ...definitions) => onEntity("remove", entity, definitions.map(carriedOf)),
    set(first: unknown, second: unknown, third?: unknown) {
      if (isOfSingleton(first))
        give({ op: "set", entity: NOBODY, bundles: [written(first, second)] });
      else if (isOfSingleton(second))
        give({ op: "set", entity: NOBODY, bundles: [written(second, third)] });
      else onEntity("set", first, [written(second, third)]);
    },
    enable: toggle("enable"),
    disable: toggle("disable"),
    emit: (event, values) =>
      give({ op: "emit", entity: NOBODY, bundles: [infoOfKind("event", event).bundle(values)] }),
  };
}
