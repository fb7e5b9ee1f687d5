import { checkFunction, checkIterable, EcsError, expected, show } from "../schema/errors/index.js";
import { BinaryHeap } from "./binary-heap.js";

const SHOWN_NODES = 16;

/** `earlier` lists the nodes that each waits for, and `isStuck` tells those that never got their turn. */
function cycleAmong(earlier: readonly number[][], isStuck: (node: number) => boolean): number[] {
  const path = new Set<number>();
  let node = earlier.findIndex((_, at) => isStuck(at));
  for (; !path.has(node); node = earlier[node].find(isStuck) as number) path.add(node);
  const walked = [...path];
  return [...walked.slice(walked.indexOf(node)), node].reverse();
}

/**
 * Orders nodes so that the first of each edge comes before its second. Of those that may come next,
 * the first by `compare` does, and then the first given. A cycle's error has its nodes as `cause`.
 */
export function topologicalSort<Node>(
  nodes: Iterable<Node>,
  edges: Iterable<readonly [first: Node, second: Node]>,
  compare: (a: Node, b: Node) => number = () => 0,
): Node[] {
  checkFunction(compare, "compare");
  const list = [...new Set(checkIterable(nodes, "nodes"))];
  const places = new Map(list.map((node, place) => [node, place]));
  const placeOf = (node: Node) => {
    const place = places.get(node);
    if (place === undefined) throw expected("an edge must join two of the nodes", node);
    return place;
  };
  const [earlier, later] = [0, 1].map(() => list.map((): number[] => []));
  for (const edge of checkIterable(edges, "edges")) {
    const [first, second] = checkIterable(edge, "each edge");
    later[placeOf(first)].push(placeOf(second));
    earlier[placeOf(second)].push(placeOf(first));
  }

  const waits = earlier.map(({ length }) => length);
  const free = [...waits.keys()].filter((node) => waits[node] === 0);
  const ready = new BinaryHeap((a, b) => compare(list[a], list[b]) || a - b, free);
  const order: Node[] = [];
  for (let node = ready.pop(); node !== undefined; node = ready.pop()) {
    order.push(list[node]);
    for (const freed of later[node]) if (--waits[freed] === 0) ready.push(freed);
  }
  if (order.length === list.length) return order;

  const cause = cycleAmong(earlier, (node) => waits[node] > 0).map((node) => list[node]);
  const path = cause.slice(0, SHOWN_NODES).map(show).join(" → ");
  const message = `the edges form a cycle: ${path}${cause.length > SHOWN_NODES ? " → …" : ""}`;
  throw new EcsError("GRAPH_CYCLE", message, { cause });
}
