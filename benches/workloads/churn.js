import { colonnade, FASTEST_PEER, inGroup, peers, speedOf } from "../harness/entrants.js";
import { combine, Population } from "./shared/data.js";

const schema = { A: { value: "i32" }, B: { value: "i32" } };
const b = { value: 1 };

/** Each has the change that a first system makes, and the one with which a second undoes it. */
const CASES = {
  entity_cycle: [
    { query: ["A"], spawn: { B: b } },
    { query: ["B"], despawn: true },
  ],
  add_remove: [
    { query: ["A"], add: ["B", b] },
    { query: ["B"], remove: "B" },
  ],
};

const entrants = [
  colonnade("kernel", { target: speedOf(FASTEST_PEER) }),
  colonnade("each", { options: { body: "each" }, target: speedOf(FASTEST_PEER) }),
  ...peers(),
];

export default {
  name: "churn",
  work: "Structural changes inside systems. For each entity one system spawns another, or adds a component with its value, and a second system undoes that.",
  entrants: Object.keys(CASES).flatMap((name) =>
    [1000, 100_000].flatMap((size) =>
      inGroup(
        `${name}, ${size.toLocaleString("en")}`,
        { size },
        entrants.map((it) => ({ ...it, options: { ...it.options, case: name } })),
      ),
    ),
  ),
  prepare({ createWorld, size, options }) {
    const world = createWorld(schema, { capacity: 2 * size, despawns: true });
    const kept = Population.spawn(world, size, { A: { value: 1000 } });
    const [make, undo] = CASES[options.case].map((change) =>
      (world.changer ?? changer)(change, world),
    );
    const count = world.counter(["B"]);
    let counted = 0;
    return {
      run() {
        make();
        counted += count();
        undo();
        counted += count();
        return options.case === "entity_cycle" ? world.reclaim?.() : undefined;
      },
      checksum: () => combine([kept.checksum(), counted]),
    };
  },
};

/** For a library whose systems make the calls that any code does. */
function changer({ query, spawn, add, remove }, world) {
  if (spawn) return world.visitor(query, world.spawner(spawn));
  if (add) return world.visitor(query, world.adder(...add));
  return world.visitor(query, remove ? world.remover(remove) : world.despawn);
}
