import { topologicalSort } from "../primitives/topological-sort.js";
import { EcsError, isEcsError } from "../schema/errors/index.js";

export function cycleError(what: string, path: readonly string[]): EcsError {
  const message = `${what} must each run before the next: ${path.join(" → ")}`;
  return new EcsError("SCHEDULE_CYCLE", message);
}

/** Named nodes, and which must come before which. A node is known by the order of its adding. */
export class Graph {
  readonly #nodes: { name: string; priority: number }[] = [];
  readonly #edges: [first: number, second: number][] = [];

  add(name: string, priority: number): number {
    return this.#nodes.push({ name, priority }) - 1;
  }

  connect(first: number, second: number): void {
    this.#edges.push([first, second]);
  }

  /** Of the nodes that may come next, the one of highest priority does, and then the oldest. */
  sorted(): number[] {
    const nodes = this.#nodes;
    const byPriority = (a: number, b: number) => nodes[b].priority - nodes[a].priority;
    try {
      return topologicalSort(nodes.keys(), this.#edges, byPriority);
    } catch (thrown) {
      if (!isEcsError(thrown, "GRAPH_CYCLE")) throw thrown;
      const names = (thrown.cause as number[]).map((node) => nodes[node].name);
      // A set's start and end have one name.
      const path = names.filter((name, at) => names.length <= 3 || name !== names[at - 1]);
      throw cycleError("systems", path);
    }
  }
}
