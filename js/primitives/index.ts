export { BinaryHeap } from "./binary-heap.js";
export { BitSet } from "./bit-set.js";
export { GrowableTypedArray } from "./growable-typed-array.js";
export { SparseMap } from "./sparse-map.js";
export { SparseSet } from "./sparse-set.js";
export { topologicalSort } from "./topological-sort.js";
