import { despawn } from "../native/structure.js";
import { driverFor, sourceOf } from "../query/drivers.js";
import { LiveWalkable } from "../query/query.js";
import { failure, LABEL } from "../schema/check.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { Stage } from "./kernels.js";
import type { SystemInfo } from "./system.js";
import { snapshotUses } from "./uses.js";

/** Runs a system whose body is JavaScript. */
export function scriptStage(system: SystemInfo, world: object, query: LiveWalkable): Stage {
  const { kind, body, shape } = system;
  const selection = LiveWalkable.selectionOf(query);
  const { storage } = selection;
  const context: Record<string, unknown> = {
    // Numbers that are no small integers make V8 store these fields as doubles from the start.
    dt: Number.NaN,
    tick: 0,
    entity: Number.NaN,
    entities: undefined,
    world,
    query,
    isAlive: (entity: Entity) => storage.entities.slotOf(entity) >= 0,
    despawn: (entity: Entity) => despawn(storage, entity),
    ...Object.fromEntries(snapshotUses(system.uses, system[LABEL])),
  };
  const driver =
    kind === "each" || kind === "chunks"
      ? driverFor(shape, { body: kind, withContext: true, checks: storage.checks }, sourceOf(body))
      : undefined;

  let running = false;
  return (dt, tick) => {
    if (running) throw new EcsError("NOT_ALLOWED_NOW", `${system[LABEL]} is running already`);
    running = true;
    context.dt = dt;
    context.tick = tick;
    try {
      if (driver === undefined) body(context as never);
      else driver(selection, body, context);
    } catch (thrown) {
      throw failure("SYSTEM_FAILED", system[LABEL], thrown);
    } finally {
      running = false;
    }
  };
}
