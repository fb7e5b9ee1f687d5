// Trees of 1,000 entities, in which a parent has four children.
import { colonnade, FASTEST_PEER, peers, speedOf } from "../../harness/entrants.js";
import { Population } from "./data.js";

const TREE_SIZE = 1000;
const CHILDREN = 4;

export const schema = { Local: { x: "f32", y: "f32" }, Global: { x: "f32", y: "f32" } };

export const forestPeers = peers("bitecs", "koota");

export const forestEntrants = (factor) => [
  colonnade(undefined, { target: speedOf(FASTEST_PEER, factor) }),
  ...forestPeers,
];

export function plantForest(world, size) {
  const nodes = Population.spawn(world, size, { Local: { x: 64, y: 64 }, Global: { x: 0, y: 0 } });
  const { entities } = nodes;
  const trees = Math.ceil(size / TREE_SIZE);
  for (let i = trees; i < size; i++) {
    world.setParent(entities[i], entities[Math.floor((i - trees) / CHILDREN)]);
  }
  return { nodes, roots: entities.slice(0, trees) };
}
