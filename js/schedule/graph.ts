import { EcsError } from "../schema/errors.js";

export function cycleError(what: string, path: readonly string[]): EcsError {
  return new EcsError(
    "SCHEDULE_CYCLE",
    `${what} must each run before the next: ${path.join(" → ")}`,
  );
}

/** Named nodes, and which must come before which. A node is known by the order of its adding. */
export class Graph {
  readonly #nodes: { name: string; priority: number; earlier: number[]; later: number[] }[] = [];

  add(name: string, priority: number): number {
    return this.#nodes.push({ name, priority, earlier: [], later: [] }) - 1;
  }

  connect(first: number, second: number): void {
    this.#nodes[first].later.push(second);
    this.#nodes[second].earlier.push(first);
  }

  /** Of the nodes that may come next, the one of highest priority does, and then the oldest. */
  sorted(): number[] {
    const nodes = this.#nodes;
    const waits = nodes.map(({ earlier }) => earlier.length);
    const nextLast = (a: number, b: number) => nodes[a].priority - nodes[b].priority || b - a;
    const ready = [...waits.keys()].filter((node) => waits[node] === 0).sort(nextLast);
    const order: number[] = [];
    for (let node = ready.pop(); node !== undefined; node = ready.pop()) {
      order.push(node);
      for (const freed of nodes[node].later) {
        if (--waits[freed] > 0) continue;
        ready.splice(ready.findLastIndex((other) => nextLast(other, freed) < 0) + 1, 0, freed);
      }
    }
    if (order.length === nodes.length) return order;
    throw cycleError(
      "systems",
      this.#cycle((node) => waits[node] > 0),
    );
  }

  /** `isStuck` tells the nodes that wait for a cycle or are in one. */
  #cycle(isStuck: (node: number) => boolean): string[] {
    const nodes = this.#nodes;
    const path = new Set<number>();
    let node = nodes.findIndex((_, at) => isStuck(at));
    for (; !path.has(node); node = nodes[node].earlier.find(isStuck) as number) path.add(node);
    const walked = [...path];
    const names = [...walked.slice(walked.indexOf(node)), node].map((at) => nodes[at].name);
    // A set's start and end have one name.
    return names.reverse().filter((name, at) => names.length <= 3 || name !== names[at - 1]);
  }
}
