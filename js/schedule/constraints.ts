import type { Reference, Rules } from "../schema/system/placement.js";
import { SetInfo } from "../schema/system/sets.js";
import type { SystemInfo } from "../schema/system/system.js";
import { AcyclicGraph, type Vertex } from "./acyclic-graph.js";
import type { SetRules } from "./order.js";
import type { Phases } from "./phases.js";

type Span = readonly [start: Vertex, end: Vertex];

/** A system's phase, and those of the systems that it is to follow and to precede. */
interface PhasesAround {
  own?: string;
  readonly earlier: Set<string>;
  readonly later: Set<string>;
}

function entryOf<T>(map: Map<string, T>, name: string, make: () => T): T {
  const entry = map.get(name) ?? make();
  map.set(name, entry);
  return entry;
}

const nameOf = (other: Reference) => (typeof other === "string" ? other : other.name);

/** The constraints within one phase. Whatever is named has its vertices, whether it is there or not. */
class PhaseGraph {
  readonly #graph = new AcyclicGraph();
  readonly #systems = new Map<string, Vertex>();
  readonly #sets = new Map<string, Span>();

  addSystem({ name, placement }: SystemInfo): boolean {
    const span = this.#spanOfSystem(name);
    const isInside = (set: string) => {
      const [start, end] = this.#spanOfSet(set);
      return this.#graph.connect(start, span[0]) && this.#graph.connect(span[1], end);
    };
    return placement.sets.every(isInside) && this.#constrain(span, placement);
  }

  addSet(name: string, rules: Rules): boolean {
    return this.#constrain(this.#spanOfSet(name), rules);
  }

  #constrain([start, end]: Span, { before, after }: Rules): boolean {
    const spansOf = (others: readonly Reference[]) => others.flatMap((it) => this.#spansOf(it));
    return (
      spansOf(after).every(([, earlier]) => this.#graph.connect(earlier, start)) &&
      spansOf(before).every(([later]) => this.#graph.connect(end, later))
    );
  }

  #spansOf(other: Reference): Span[] {
    if (typeof other === "string") return [this.#spanOfSystem(other), this.#spanOfSet(other)];
    return [
      other instanceof SetInfo ? this.#spanOfSet(other.name) : this.#spanOfSystem(other.name),
    ];
  }

  #spanOfSystem(name: string): Span {
    const vertex = entryOf(this.#systems, name, () => this.#graph.add());
    return [vertex, vertex];
  }

  #spanOfSet(name: string): Span {
    return entryOf(this.#sets, name, () => {
      const span = [this.#graph.add(), this.#graph.add()] as const;
      this.#graph.connect(...span);
      return span;
    });
  }
}

/**
 * Tells cheaply that one more system or set contradicts no order. It knows all by name and forgets
 * nothing, so it may see a contradiction where there is none, and is of no use after it has seen one.
 */
export class Constraints {
  /** How many systems and sets' rules it has been given. */
  size = 0;
  readonly #graphs = new Map<string, PhaseGraph>();
  readonly #sets: [string, Rules][] = [];
  readonly #phasesOf = new Map<string, PhasesAround>();

  constructor(private readonly phases: Phases) {}

  static of(
    phases: Phases,
    systems: readonly SystemInfo[],
    sets: SetRules,
  ): Constraints | undefined {
    const all = new Constraints(phases);
    const isSound = [...sets].every((it) => all.addSet(...it)) && all.addSystems(systems);
    return isSound ? all : undefined;
  }

  /** Returns whether there is surely still an order. */
  addSystems(systems: readonly SystemInfo[]): boolean {
    this.size += systems.length;
    return systems.every(
      (it) => this.#fitsPhases(it) && this.#graphOf(it.placement.phase)?.addSystem(it),
    );
  }

  /** As `addSystems`. */
  addSet(name: string, rules: Rules): boolean {
    this.size++;
    this.#sets.push([name, rules]);
    // The rules of sets can contradict each other before any phase has a system.
    if (this.#graphs.size === 0) return this.#graphOf("fixed") !== undefined;
    return [...this.#graphs.values()].every((graph) => graph.addSet(name, rules));
  }

  #graphOf(phase: string): PhaseGraph | undefined {
    if (this.#graphs.has(phase)) return this.#graphs.get(phase);
    const graph = new PhaseGraph();
    this.#graphs.set(phase, graph);
    return this.#sets.every((it) => graph.addSet(...it)) ? graph : undefined;
  }

  #fitsPhases({ name, placement: { phase, before, after } }: SystemInfo): boolean {
    const known = (other: Reference): PhasesAround =>
      entryOf(this.#phasesOf, nameOf(other), () => ({ earlier: new Set(), later: new Set() }));
    const others = (all: readonly Reference[]) =>
      all.filter((it) => !(it instanceof SetInfo)).map(known);
    const [self, successors, predecessors] = [known(name), others(before), others(after)];
    self.own = phase;
    for (const it of successors) it.earlier.add(phase);
    for (const it of predecessors) it.later.add(phase);
    return [self, ...successors, ...predecessors].every(
      ({ own, earlier, later }) =>
        own === undefined ||
        !(
          [...earlier].some((it) => this.phases.precedes(own, it)) ||
          [...later].some((it) => this.phases.precedes(it, own))
        ),
    );
  }
}
