import { LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { cycleError, Graph } from "./graph.js";
import type { Phases } from "./phases.js";
import type { Reference, Rules } from "./placement.js";
import { SetInfo, setLabel } from "./sets.js";
import type { SystemInfo } from "./system.js";

/** The configured sets, by name. */
export type SetRules = ReadonlyMap<string, Rules>;

/** The nodes at which a system or a set starts and ends. */
type Span = readonly [start: number, end: number];

/** Finds what a reference to a system, or a name, stands for. */
function indexOf(systems: readonly SystemInfo[]): Map<Reference, number> {
  const places = new Map<Reference, number>();
  for (const [place, system] of systems.entries())
    places.set(system, place).set(system.name, place);
  return places;
}

/** A set is two nodes with its members between them, so that even an empty one passes order on. */
function orderPhase(systems: readonly SystemInfo[], sets: SetRules): SystemInfo[] {
  const graph = new Graph();
  for (const { name, placement } of systems) graph.add(name, placement.priority);
  const places = indexOf(systems);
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
  const spansOf = (other: Reference): Span[] => {
    if (other instanceof SetInfo) return [spanOfSet(other.name)];
    const place = places.get(other);
    const set = typeof other === "string" ? setSpans.get(other) : undefined;
    return [...(place === undefined ? [] : [[place, place] as const]), ...(set ? [set] : [])];
  };
  const constrain = ([start, end]: Span, { before, after }: Rules) => {
    for (const [later] of before.flatMap(spansOf)) graph.connect(end, later);
    for (const [, earlier] of after.flatMap(spansOf)) graph.connect(earlier, start);
  };

  for (const name of sets.keys()) spanOfSet(name);
  for (const [place, { placement }] of systems.entries()) {
    for (const [start, end] of placement.sets.map(spanOfSet)) {
      graph.connect(start, place);
      graph.connect(place, end);
    }
  }
  for (const [place, { placement }] of systems.entries()) constrain([place, place], placement);
  for (const [name, rules] of sets) constrain(spanOfSet(name), rules);
  return graph.sorted().flatMap((node) => systems[node] ?? []);
}

/** A system cannot be moved out of its phase, so asking for that is a contradiction. */
function checkAcrossPhases(systems: readonly SystemInfo[], phases: Phases): void {
  const places = indexOf(systems);
  const present = (other: Reference) => systems[places.get(other) ?? -1] ?? [];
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

/** The systems of each phase, in the order of running. */
export function inRunOrder(
  systems: readonly SystemInfo[],
  sets: SetRules,
  phases: Phases,
): Map<string, SystemInfo[]> {
  for (const system of systems) phases.loopOf(system.placement.phase, system[LABEL]);
  checkAcrossPhases(systems, phases);
  const membersOf = (phase: string) => systems.filter((it) => it.placement.phase === phase);
  return new Map(phases.all.map((phase) => [phase, orderPhase(membersOf(phase), sets)]));
}

/** A name may be a typing error. A system or a set that is given as itself may be absent. */
export function checkNames(systems: readonly SystemInfo[], sets: SetRules): void {
  const names = new Set([
    ...sets.keys(),
    ...systems.flatMap((it) => [it.name, ...it.placement.sets]),
  ]);
  const check = (owner: string, { before, after }: Rules) => {
    const unknown = [...before, ...after].find((it) => typeof it === "string" && !names.has(it));
    if (unknown === undefined) return;
    const message = `${owner} is ordered against ${JSON.stringify(unknown)}, which this world does not have`;
    throw new EcsError("UNKNOWN_SYSTEM", `${message}: add it, or correct the name`);
  };
  for (const system of systems) check(system[LABEL], system.placement);
  for (const [name, rules] of sets) check(setLabel(name), rules);
}
