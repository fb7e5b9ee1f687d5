import { LiveEventReader } from "../changes/events.js";
import { sourceOf } from "../query/callback-source.js";
import { driverFor, failedEntities } from "../query/drivers.js";
import { LiveWalkable } from "../query/query.js";
import { EcsError, failure, LABEL } from "../schema/errors/index.js";
import type { SpatialInfo } from "../schema/spatial.js";
import type { SystemInfo } from "../schema/system/system.js";
import { SCRIPT } from "../store/mode.js";
import type { SystemScope } from "./context.js";
import type { Stage } from "./turns.js";

/** Runs a system whose body is JavaScript. */
export function scriptStage(system: SystemInfo, scope: SystemScope, query: LiveWalkable): Stage {
  const { kind, body, shape } = system;
  const selection = LiveWalkable.selectionOf(query);
  const { storage } = selection;
  const { context, events } = scope;
  if (events !== undefined) return asScript(scope, overEvents(scope, events));
  const driver =
    kind === "each" || kind === "chunks"
      ? driverFor(shape, { body: kind, withContext: true, checks: storage.checks }, sourceOf(body))
      : undefined;
  return asScript(scope, () => {
    if (driver === undefined) body(context as never);
    else driver(selection, body, context);
  });
}

/** As a kernel does, it takes the events that wait when it starts, and its changes wait for its end. */
function overEvents(scope: SystemScope, events: LiveEventReader): () => void {
  const { system, context, surroundings } = scope;
  const visit = (event: never) => {
    scope.ordinal++;
    system.body(event, context as never);
  };
  const deliver = () => events.each(visit);
  return () => {
    scope.ordinal = -1;
    LiveEventReader.putBack(events);
    surroundings.storage.commandBuffer.hold(deliver);
  };
}

/** Folds what `perform` has accumulated, before the structural changes that have waited. */
function accumulating({ accumulators, system, surroundings }: SystemScope, perform: () => void) {
  if (accumulators.states.length === 0) return perform;
  const collect = () => {
    const wasCollecting = accumulators.isCollecting;
    accumulators.isCollecting = true;
    try {
      perform();
    } finally {
      accumulators.isCollecting = wasCollecting;
      accumulators.fold();
    }
  };
  return system.kind === "run" ? collect : () => surroundings.storage.commandBuffer.hold(collect);
}

export const indexesIn = ({ uses }: SystemScope): SpatialInfo[] =>
  uses.flatMap(([, used]) => (used.kind === "spatial" ? [used.index] : []));

/** Readies the context and the spatial indexes, and names the system in what `perform` throws. */
export function asScript(scope: SystemScope, body: () => void): Stage {
  const perform = accumulating(scope, body);
  const { system, context } = scope;
  const selection = LiveWalkable.selectionOf(context.query as LiveWalkable);
  const { storage, indexes } = scope.surroundings;
  const own = indexesIn(scope);
  let running = false;
  return (dt, tick) => {
    if (running) throw new EcsError("NOT_ALLOWED_NOW", `${system[LABEL]} is running already`);
    scope.begin(dt, tick);
    const outer = storage.mode.enter(SCRIPT);
    running = true;
    const outerIndexes = indexes.running;
    indexes.running = own;
    try {
      indexes.capture();
      perform();
      selection.endRun(false);
    } catch (thrown) {
      selection.endRun(true);
      const error = failure("SYSTEM_FAILED", system[LABEL], thrown);
      const entity = failedEntities.get(context);
      error.system = system.name;
      if (failedEntities.delete(context)) error.entity = entity;
      throw error;
    } finally {
      running = false;
      indexes.running = outerIndexes;
      storage.mode.leave(outer);
    }
  };
}
