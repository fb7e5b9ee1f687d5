// Kernels over every number of rows, on every back end, in memory that ends with the last row.
// Memcheck sees only the ends of heap blocks. A table pads its columns, so that padding is watched
// here; rows in another order are copied into a heap block, with room for whole vectors.
import assert from "node:assert/strict";
import { component, explain, sortBy, system, t, World, write } from "colonnade";
import { onEveryBackEnd } from "../systems/kernel/back-ends.js";

const Turn = component("Turn", { turn: t.i8() }, { storage: "sparse" });
const UNTOUCHED = 0xa5;

const inItsOwnType = (it) => {
  it.value += 3;
};
const inDoubles = (it, { entity }) => {
  it.value = it.value * 0.7 + (entity % 7) * 9.1;
};
const inALoop = (it, { entity }) => {
  for (let i = 0; i <= (entity & 3); i++) if (it.value < 100) it.value += i;
};
const inTheLastElement = (it, { entity }) => {
  it.value[2] += it.value[entity & 1] + 1;
};

const WIDTHS = [t.u8(), t.i16(), t.i32(), t.f32(), t.f64()];
const CASES = [
  ...WIDTHS.flatMap((type) => [inItsOwnType, inDoubles].map((body) => [type, body])),
  [t.u8(), inALoop],
  [t.buffer(t.u16(), 3), inTheLastElement],
];

/** The bytes from the last row of an archetype's only column to the end of its block. */
function paddingOf({ store }) {
  const table = store.tables().find((it) => it.archetype && it.count > 0);
  const [{ byteOffset, width }] = table.columns;
  return new Uint8Array(store.buffer(table.id), byteOffset + width * table.count);
}

/** Adds a row before each step, and returns the hash after each. */
function grow(Value, work, mostRows) {
  const world = new World();
  world.addSystems(work);
  const hashes = [];
  for (let rows = 1; rows <= mostRows; rows++) {
    world.spawn(Value, Turn({ turn: -rows }));
    world.compact();
    const padding = paddingOf(world).fill(UNTOUCHED);
    assert(padding.length < 64, "the table has rows to spare");
    world.step();
    assert(
      padding.every((byte) => byte === UNTOUCHED),
      `${work.name} wrote past row ${rows}`,
    );
    hashes.push(world.hash());
  }
  const explanation = explain(world, work);
  world.dispose();
  return { hashes, explanation };
}

/** Returns the hash that each case ends with. */
export function runTails(mostRows) {
  return CASES.flatMap(([type, body]) => {
    const Value = component("Value", { value: type });
    const { name } = body;
    const each = system({ name, query: [write(Value)], each: body });
    const { hashes } = grow(Value, each, mostRows);
    for (const query of [[write(Value)], [write(Value), sortBy(Turn.turn)]]) {
      onEveryBackEnd(() => {
        const result = grow(Value, system({ name, query, kernel: body }), mostRows);
        assert.deepEqual(result.hashes, hashes);
        return result;
      });
    }
    return hashes.at(-1);
  });
}
