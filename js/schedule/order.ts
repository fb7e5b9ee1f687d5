import { EcsError } from "../schema/errors.js";
import type { SystemInfo } from "./system.js";

/** For each system, the places of those that must run before it. */
function predecessors(systems: readonly SystemInfo[]): number[][] {
  const places = new Map<SystemInfo | string, number>();
  systems.forEach((system, place) => {
    places.set(system, place).set(system.name, place);
  });
  const placesOf = (others: SystemInfo["after"]) => others.flatMap((it) => places.get(it) ?? []);
  const earlier = systems.map((system) => placesOf(system.after));
  systems.forEach((system, place) => {
    for (const later of placesOf(system.before)) earlier[later].push(place);
  });
  return earlier;
}

/** `stuck` tells the systems that wait for a cycle or are in one. */
function cycleError(
  systems: readonly SystemInfo[],
  earlier: number[][],
  stuck: (place: number) => boolean,
): EcsError {
  const path = new Set<number>();
  let place = systems.findIndex((_, at) => stuck(at));
  for (; !path.has(place); place = earlier[place].find(stuck) as number) path.add(place);
  const walked = [...path];
  const cycle = [...walked.slice(walked.indexOf(place)), place].reverse();
  const names = cycle.map((at) => systems[at].name).join(" → ");
  return new EcsError("SCHEDULE_CYCLE", `systems must each run before the next: ${names}`);
}

/** Of the systems that may run next, the one that was added first does. */
export function inRunOrder(systems: readonly SystemInfo[]): SystemInfo[] {
  const earlier = predecessors(systems);
  const later = systems.map((): number[] => []);
  earlier.forEach((places, place) => {
    for (const other of places) later[other].push(place);
  });
  const waits = earlier.map((places) => places.length);
  // In descending order, so that the next one is at the end.
  const ready = [...waits.keys()].filter((place) => waits[place] === 0).reverse();
  const order: SystemInfo[] = [];
  for (let place = ready.pop(); place !== undefined; place = ready.pop()) {
    order.push(systems[place]);
    for (const freed of later[place]) {
      if (--waits[freed] === 0) ready.splice(ready.findLastIndex((it) => it > freed) + 1, 0, freed);
    }
  }
  if (order.length < systems.length) throw cycleError(systems, earlier, (at) => waits[at] > 0);
  return order;
}

/** A name may be a typing error. A system that is given as itself and is absent orders nothing. */
export function checkNames(systems: readonly SystemInfo[]): void {
  const names = new Set(systems.map(({ name }) => name));
  for (const { name, before, after } of systems) {
    const unknown = [...before, ...after].find((it) => typeof it === "string" && !names.has(it));
    if (unknown === undefined) continue;
    const [from, to] = [JSON.stringify(name), JSON.stringify(unknown)];
    const message = `system ${from} is ordered against ${to}, which this world does not have`;
    throw new EcsError("UNKNOWN_SYSTEM", `${message}: add it, or correct the name`);
  }
}
