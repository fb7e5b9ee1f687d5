import {
  BinaryHeap,
  BitSet,
  GrowableTypedArray,
  SparseMap,
  SparseSet,
  topologicalSort,
} from "colonnade/primitives";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { root } from "../support/child.js";
import { refusal, sorted } from "../support/fixtures.js";

const numRuns = Number(process.env.PROPERTY_RUNS ?? 200);
const check = (...parts) => fc.assert(fc.property(...parts), { numRuns, seed: 7 });

/** Calls, each with a value. A name that is listed twice comes twice as often. */
const calls = (names, ...values) =>
  fc.array(fc.tuple(fc.constantFrom(...names.split(" ")), ...values), {
    maxLength: 80,
    size: "max",
  });
const nearEdges = fc.constantFrom(0, 31, 32, 63, 64, 1023, 1024, 4095);
const key = fc.oneof(fc.nat(12), fc.nat(100), nearEdges);

test("a BitSet equals a Set", () => {
  const names = "add add add delete delete or or and andNot clear clone";
  check(calls(names, key, fc.array(key)), (script) => {
    let [bits, model] = [new BitSet(), new Set()];
    for (const [name, value, others] of script) {
      const other = new BitSet(others);
      const contains = others.every((it) => model.has(it));
      expect([
        bits.has(value),
        bits.contains(other),
        bits.overlaps(other),
        bits.equals(other),
      ]).toEqual([
        model.has(value),
        contains,
        others.some((it) => model.has(it)),
        contains && model.size === new Set(others).size,
      ]);
      if (name === "clone") {
        const original = bits;
        bits = original.clone();
        original.clear();
      } else if (name === "delete") expect(bits.delete(value)).toBe(model.delete(value));
      else if (name in model) for (const it of [bits, model]) it[name](value);
      else {
        bits[name](other);
        const kept = [...model].filter((it) => others.includes(it) === (name === "and"));
        model = new Set(name === "or" ? [...kept, ...others] : kept);
      }
      expect([[...bits], bits.size]).toEqual([sorted(model), model.size]);
    }
  });
});

test("a SparseSet and a SparseMap equal a list whose last entry fills each gap", () => {
  const farKey = fc.oneof(key, key, fc.constantFrom(2 ** 24, 2 ** 31 - 1));
  check(calls("set set set set delete delete clear", farKey, fc.nat()), (script) => {
    const [set, map, model] = [new SparseSet(), new SparseMap(), []];
    for (const [name, at, value] of script) {
      const place = model.findIndex(([known]) => known === at);
      const found = [set.indexOf(at), set.has(at), map.has(at), map.get(at)];
      expect(found).toEqual([place, place >= 0, place >= 0, model[place]?.[1]]);
      if (name === "set") {
        set.add(at);
        map.set(at, value);
        model[place < 0 ? model.length : place] = [at, value];
      } else if (name === "delete") {
        expect([set.delete(at), map.delete(at)]).toEqual([place >= 0, place >= 0]);
        if (place >= 0) {
          model[place] = model.at(-1);
          model.pop();
        }
      } else {
        for (const it of [set, map]) it.clear();
        model.length = 0;
      }
      const [keys, values] = [0, 1].map((part) => model.map((entry) => entry[part]));
      expect([[...map], [...map.keys()], [...map.values()], [...set]]).toEqual([
        model,
        keys,
        values,
        keys,
      ]);
      expect([set.size, map.size, set.at(1)]).toEqual([model.length, model.length, keys[1]]);
    }
  });
});

test.each([BitSet, SparseSet])("a loop over a %o may delete the key that it is at", (Keys) => {
  check(fc.uniqueArray(key), (keys) => {
    const [set, visited] = [new Keys(keys), []];
    for (const it of set) {
      visited.push(it);
      if (it % 3 > 0) set.delete(it);
    }
    expect([sorted(visited), sorted(set)]).toEqual([
      sorted(keys),
      sorted(keys.filter((it) => it % 3 === 0)),
    ]);
  });
});

test.each([-1, 0.5, 2 ** 31, 2 ** 32, Number.NaN, "0", null, 0n])("%o is no key", (bad) => {
  for (const set of [new BitSet([0]), new SparseSet([0])]) {
    refusal(() => set.add(bad), "INVALID_ARGUMENT", /indexOf/);
    expect([set.has(bad), set.delete(bad), [...set]]).toEqual([false, false, [0]]);
  }
  refusal(() => new SparseMap([[bad, 1]]), "INVALID_ARGUMENT");
});

test("a GrowableTypedArray equals an array of stored values", () => {
  const types = fc.constantFrom(Float32Array, Float64Array, Int8Array, Uint32Array);
  const names = "push push push push pop set swapRemove resize reserve clear";
  check(types, fc.nat(3), calls(names, fc.nat(12), fc.double()), (Type, capacity, script) => {
    const [list, model] = [new GrowableTypedArray(Type, capacity), []];
    for (const [name, index, value] of script) {
      const [stored] = Type.of(value);
      if (name === "push") expect(list.push(value)).toBe(model.push(stored));
      else if (name === "pop") expect(list.pop()).toBe(model.pop());
      else if (name === "reserve") {
        list.reserve(index);
        expect(list.capacity).toBeGreaterThanOrEqual(index);
      } else if (name === "resize" || name === "clear") {
        list[name](index);
        while (model.length < index) model.push(0);
        model.length = name === "clear" ? 0 : index;
      } else if (index >= model.length) refusal(() => list[name](index, value), "INVALID_ARGUMENT");
      else if (name === "set") {
        list.set(index, value);
        model[index] = stored;
        expect(list.get(index)).toBe(stored);
      } else {
        expect(list.swapRemove(index)).toBe(model[index]);
        model[index] = model.at(-1);
        model.pop();
      }
      expect([[...list], [...list.view()], list.length]).toEqual([model, model, model.length]);
    }
  });
});

test("a BinaryHeap equals a sorted array, also when compare throws", () => {
  const names = "push push push push push pop pop pop failPush failPop";
  check(fc.array(fc.nat(30)), calls(names, fc.nat(30)), (initial, script) => {
    let comparisonsLeft = -1;
    const compare = (a, b) => (comparisonsLeft-- === 0 ? JSON.parse("{") : a - b);
    const heap = new BinaryHeap(compare, initial);
    let model = sorted(initial);
    for (const [name, value] of script) {
      comparisonsLeft = name.startsWith("fail") ? value % 3 : -1;
      try {
        if (/pop/i.test(name)) expect(heap.pop()).toBe(model.shift());
        else {
          heap.push(value);
          model = sorted([...model, value]);
        }
      } catch (thrown) {
        expect(thrown).toBeInstanceOf(SyntaxError);
      }
      expect([heap.size, heap.peek()]).toEqual([model.length, model[0]]);
    }
    comparisonsLeft = -1;
    expect(model.map(() => heap.pop())).toEqual(model);
    heap.push(1);
    heap.clear();
    expect(heap.pop()).toBeUndefined();
  });
});

test("topologicalSort equals picking the best free node again and again", () => {
  const pairs = fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 12 });
  check(
    fc.array(fc.nat(2), { minLength: 1, maxLength: 14, size: "max" }),
    pairs,
    (ranks, links) => {
      const nodes = ranks.map((rank, id) => ({ rank, id }));
      const edges = links.map((link) => link.map((at) => nodes[at % nodes.length]));
      const byRank = (a, b) => a.rank - b.rank;
      const order = [];
      const isFree = (node) =>
        !order.includes(node) && edges.every(([from, to]) => to !== node || order.includes(from));
      while (nodes.some(isFree)) order.push(nodes.filter(isFree).sort(byRank)[0]);
      if (order.length === nodes.length) {
        expect(topologicalSort(nodes, edges, byRank)).toEqual(order);
        return;
      }
      const { cause } = refusal(() => topologicalSort(nodes, edges, byRank), "GRAPH_CYCLE");
      expect([cause[0], new Set(cause).size]).toEqual([cause.at(-1), cause.length - 1]);
      for (let at = 1; at < cause.length; at++)
        expect(edges).toContainEqual(cause.slice(at - 1, at + 1));
    },
  );
});

test("a long chain needs no stack, and its cycle has a short message", () => {
  const nodes = Array.from({ length: 100_000 }, (_, at) => at);
  const edges = nodes.slice(1).map((node) => [node, node - 1]);
  expect(topologicalSort(nodes, edges)[0]).toBe(99_999);
  const error = refusal(() => topologicalSort(nodes, [...edges, [0, 99_999]]), "GRAPH_CYCLE");
  expect(error.message).toMatch(/^.{0,300}…$/);
});

test("bad arguments are refused", () => {
  refusal(() => topologicalSort(["a"], [["a", "b"]]), "INVALID_ARGUMENT", /"b"/);
  refusal(() => new BinaryHeap(), "INVALID_ARGUMENT", /compare/);
  refusal(() => new BitSet().or(new Set()), "INVALID_ARGUMENT", /BitSet/);
  for (const Type of [Array, BigInt64Array, new Int8Array(1)])
    refusal(() => new GrowableTypedArray(Type), "INVALID_ARGUMENT");
  refusal(() => new GrowableTypedArray(Int8Array).resize(2 ** 40), "INVALID_ARGUMENT");
});

test("a browser's bundle holds no addon", () => {
  const stdin = { contents: 'export * from "colonnade/primitives";', resolveDir: root };
  const { metafile } = buildSync({ stdin, bundle: true, write: false, metafile: true });
  const folders = Object.keys(metafile.inputs).flatMap((path) => path.split("/")[1] ?? []);
  expect(new Set(folders)).toEqual(new Set(["primitives", "schema"]));
});

test.each([
  () => new BitSet(64),
  () => new SparseSet(null),
  () => new SparseMap({ 1: "a" }),
  () => new SparseMap([1, 2]),
  () => new BinaryHeap((a, b) => a - b, 16),
  () => topologicalSort(3, []),
  () => topologicalSort([1, 2]),
  () => topologicalSort([1, 2], [1, 2]),
])("what is no list is refused by name: %#", (make) => {
  refusal(make, "INVALID_ARGUMENT", /must be a list/);
});
