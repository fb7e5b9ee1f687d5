// Adding a system sorts nothing. A graph of names keeps a topological order as edges come, and only
// says whether there may be a cycle. The full sort runs to name that cycle, and before the next
// step.
/** Between neighbours after a renumbering, so that many nodes can move in before the next. */
const SPACING = 2 ** 20;

export interface Vertex {
  /** Lower than those of all its `later` ones. */
  rank: number;
  readonly earlier: Vertex[];
  readonly later: Vertex[];
}

/** Finds the vertices that would have to move past `goal`, in one direction, an edge at a time. */
class Search {
  readonly found: Set<Vertex>;
  /** How far beyond the goal the nearest vertex lies that they must not pass. */
  gap = Number.POSITIVE_INFINITY;
  readonly #pending: Iterator<Vertex>;
  #edges: readonly Vertex[] = [];
  #next = 0;

  constructor(
    start: Vertex,
    readonly goal: Vertex,
    readonly direction: 1 | -1,
  ) {
    this.found = new Set([start]);
    this.#pending = this.found.values();
  }

  /** Returns whether there is more to find. */
  advance(): boolean {
    if (this.#next < this.#edges.length) {
      const vertex = this.#edges[this.#next++];
      const beyond = (vertex.rank - this.goal.rank) * this.direction;
      if (beyond > 0) this.gap = Math.min(this.gap, beyond);
      else this.found.add(vertex);
      return true;
    }
    const { done, value } = this.#pending.next();
    if (done) return false;
    [this.#edges, this.#next] = [this.direction > 0 ? value.later : value.earlier, 0];
    return true;
  }
}

/**
 * A graph that refuses an edge which would close a cycle. It keeps its vertices in a topological
 * order, and for an edge against that, searches from both ends and moves the side that ends first.
 */
export class AcyclicGraph {
  readonly #vertices: Vertex[] = [];

  add(): Vertex {
    const vertex = { rank: 0, earlier: [], later: [] };
    this.#vertices.push(vertex);
    return vertex;
  }

  /** Returns whether it took the edge. */
  connect(first: Vertex, second: Vertex): boolean {
    while (first.rank >= second.rank) {
      const [forward, backward] = [new Search(second, first, 1), new Search(first, second, -1)];
      let search = forward;
      while (search.advance()) search = search === forward ? backward : forward;
      if (search.found.has(search.goal)) return false;
      if (!this.#move(search)) this.#renumber();
    }
    first.later.push(second);
    second.earlier.push(first);
    return true;
  }

  /** Returns false if doubles cannot tell that many ranks apart in the gap. */
  #move({ found, goal, direction, gap }: Search): boolean {
    const stride = Math.min(1, gap / (found.size + 1));
    if (stride < (Math.abs(goal.rank) + found.size) * 4 * Number.EPSILON) return false;
    const inOrder = [...found].sort((a, b) => (a.rank - b.rank) * direction);
    for (const [at, vertex] of inOrder.entries())
      vertex.rank = goal.rank + (at + 1) * stride * direction;
    return true;
  }

  #renumber(): void {
    this.#vertices.sort((a, b) => a.rank - b.rank);
    for (const [at, vertex] of this.#vertices.entries()) vertex.rank = at * SPACING;
  }
}
