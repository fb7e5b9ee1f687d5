import { EcsError, LABEL } from "../schema/errors/index.js";
import type { Reference, Rules } from "../schema/system/placement.js";
import { SetInfo, setLabel } from "../schema/system/sets.js";
import type { SystemInfo } from "../schema/system/system.js";
import { cycleError, Graph } from "./graph.js";
import type { Phases } from "./phases.js";

/** The configured sets, by name. */
export type SetRules = ReadonlyMap<string, Rules>;

/** The systems that have been replaced, and so stand for those of their names. */
type Replaced = { has(system: object): boolean };

/** The nodes at which a system or a set starts and ends. */
type Span = readonly [start: number, end: number];

/** Finds the place of the system that a reference stands for. Without references it costs nothing. */
function finderAmong(
  systems: readonly SystemInfo[],
  replaced?: Replaced,
): (other: Reference) => number | undefined {
  let places: Map<string, number> | undefined;
  return (other) => {
    if (places === undefined) {
      places = new Map();
      for (let place = 0; place < systems.length; place++) places.set(systems[place].name, place);
    }
    if (typeof other === "string") return places.get(other);
    const place = places.get(other.name);
    return place !== undefined && (systems[place] === other || replaced?.has(other))
      ? place
      : undefined;
  };
}

/** A set is two nodes with its members between them, so that even an empty one passes order on. */
function orderPhase(
  systems: readonly SystemInfo[],
  sets: SetRules,
  replaced: Replaced,
): SystemInfo[] {
  const graph = new Graph();
  for (const { name, placement } of systems) graph.add(name, placement.priority);
  const placeOf = finderAmong(systems, replaced);
  const setSpans = new Map<string, Span>();
  const spanOfSet = (name: string): Span => {
    const known = setSpans.get(name);
    if (known !== undefined) return known;
    const node = () => graph.add(setLabel(name), Number.POSITIVE_INFINITY);
    const span = [node(), node()] as const;
    graph.connect(...span);
    setSpans.set(name, span);
    return span;
  };
  const visitSpans = (other: Reference, visit: (start: number, end: number) => void) => {
    if (other instanceof SetInfo) return visit(...spanOfSet(other.name));
    const place = placeOf(other);
    const set = typeof other === "string" ? setSpans.get(other) : undefined;
    if (place !== undefined) visit(place, place);
    if (set !== undefined) visit(...set);
  };
  const constrain = (start: number, end: number, { before, after }: Rules) => {
    for (const other of before) visitSpans(other, (later) => graph.connect(end, later));
    for (const other of after) visitSpans(other, (_, earlier) => graph.connect(earlier, start));
  };

  for (const name of sets.keys()) spanOfSet(name);
  systems.forEach(({ placement }, place) => {
    for (const name of placement.sets) {
      const [start, end] = spanOfSet(name);
      graph.connect(start, place);
      graph.connect(place, end);
    }
  });
  for (let place = 0; place < systems.length; place++)
    constrain(place, place, systems[place].placement);
  for (const [name, rules] of sets) constrain(...spanOfSet(name), rules);
  const nodes = graph.sorted().filter((node) => node < systems.length);
  return nodes.map((node) => systems[node]);
}

/** A system cannot be moved out of its phase, so asking for that is a contradiction. */
function checkAcrossPhases(
  systems: readonly SystemInfo[],
  phases: Phases,
  replaced: Replaced,
): void {
  const placeOf = finderAmong(systems, replaced);
  const present = (other: Reference) => systems[placeOf(other) ?? -1] ?? [];
  const check = (first: SystemInfo, second: SystemInfo) => {
    if (!phases.precedes(second.placement.phase, first.placement.phase)) return;
    const path = [first, second, first].map((it) => `${it.name} (in ${it.placement.phase})`);
    throw cycleError("systems", path);
  };
  for (const system of systems) {
    for (const later of system.placement.before.flatMap(present)) check(system, later);
    for (const earlier of system.placement.after.flatMap(present)) check(earlier, system);
  }
}

/** The systems of each phase that has any, in the order of running. */
export function inRunOrder(
  systems: readonly SystemInfo[],
  sets: SetRules,
  replaced: Replaced,
): Map<string, SystemInfo[]> {
  const byPhase = new Map<string, SystemInfo[]>();
  for (const system of systems) {
    const members = byPhase.get(system.placement.phase);
    if (members === undefined) byPhase.set(system.placement.phase, [system]);
    else members.push(system);
  }
  return new Map(
    [...byPhase].map(([phase, members]) => [phase, orderPhase(members, sets, replaced)]),
  );
}

/** Throws if they have no order. */
export function checkOrder(
  systems: readonly SystemInfo[],
  sets: SetRules,
  phases: Phases,
  replaced: Replaced,
): void {
  checkAcrossPhases(systems, phases, replaced);
  orderPhase([], sets, replaced);
  inRunOrder(systems, sets, replaced);
}

/** A name may be a typing error. A system or a set that is given as itself may be absent. */
export function checkNames(systems: readonly SystemInfo[], sets: SetRules): void {
  const placeOf = finderAmong(systems);
  const setNames = new Set(sets.keys());
  for (const { placement } of systems) for (const name of placement.sets) setNames.add(name);
  const isUnknown = (other: Reference) =>
    typeof other === "string" && !setNames.has(other) && placeOf(other) === undefined;
  const check = (owner: SystemInfo | SetInfo, { before, after }: Rules) => {
    const unknown = before.find(isUnknown) ?? after.find(isUnknown);
    if (unknown === undefined) return;
    const message = `${owner[LABEL]} is ordered against ${JSON.stringify(unknown)}, which this world does not have`;
    throw new EcsError("UNKNOWN_SYSTEM", `${message}: add it, or correct the name`);
  };
  for (const system of systems) check(system, system.placement);
  for (const [name, rules] of sets) check(new SetInfo(name), rules);
}
