import { driverFor, sourceOf } from "../query/drivers.js";
import { LiveWalkable } from "../query/query.js";
import { failure, LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { SystemScope } from "./context.js";
import type { Stage } from "./kernels.js";
import type { SystemInfo } from "./system.js";

/** Runs a system whose body is JavaScript. */
export function scriptStage(system: SystemInfo, scope: SystemScope, query: LiveWalkable): Stage {
  const { kind, body, shape } = system;
  const selection = LiveWalkable.selectionOf(query);
  const { storage } = selection;
  const { context } = scope;
  context.query = query;
  const driver =
    kind === "each" || kind === "chunks"
      ? driverFor(shape, { body: kind, withContext: true, checks: storage.checks }, sourceOf(body))
      : undefined;

  let running = false;
  return (dt, tick) => {
    if (running) throw new EcsError("NOT_ALLOWED_NOW", `${system[LABEL]} is running already`);
    running = true;
    scope.begin(dt, tick);
    storage.runningScripts++;
    try {
      for (const prepare of storage.beforeScripts) prepare();
      if (driver === undefined) body(context as never);
      else driver(selection, body, context);
    } catch (thrown) {
      throw failure("SYSTEM_FAILED", system[LABEL], thrown);
    } finally {
      running = false;
      storage.runningScripts--;
    }
  };
}
