import type { AnyQuery } from "../api/reader.js";
import type { RunCondition, World } from "../api/world.js";
import { checkInteger, EcsError } from "../errors/index.js";
import { infoOfKind } from "../info.js";
import { Shape } from "../shape.js";
import type { NoChange, Term } from "../terms.js";
import type { Resource } from "../types.js";

/** Holds while `world.tick` is a multiple of `n`, so also in the first tick. */
export function everyNTicks(n: number): RunCondition {
  checkInteger(n, "the argument of everyNTicks", 1, Number.MAX_SAFE_INTEGER);
  return (world) => world.tick % n === 0;
}

/** Holds while the resource is set and is `value`, by `===`. */
export function resourceEquals<T>(resource: Resource<T>, value: NoInfer<T>): RunCondition {
  infoOfKind("resource", resource);
  return (world) => world.hasResource(resource) && world.resource(resource) === value;
}

/** Holds while any entity matches the terms. */
export function anyMatch(...terms: NoChange<Term>[]): RunCondition {
  if (new Shape(terms).hasChanges) {
    const remedy = "put them in the system's own query";
    const message = `anyMatch cannot have added, changed or removed: ${remedy}`;
    throw new EcsError("INVALID_QUERY", message);
  }
  // Looking a query up by its terms allocates.
  const queries = new WeakMap<World, AnyQuery>();
  return (world) => {
    let query = queries.get(world);
    if (query === undefined) {
      query = world.query(...terms);
      queries.set(world, query);
    }
    return query.count > 0;
  };
}
