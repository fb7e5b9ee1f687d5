// Workloads of small systems over components that each hold one 32-bit integer.
import { colonnade, FASTEST_PEER, peers, speedOf } from "../../harness/entrants.js";
import { combine, Population } from "./data.js";

export const double = (name) => ({
  name: `double ${name}`,
  query: { [name]: "write" },
  row(a) {
    a.value *= 2;
  },
});

export const swap = (first, second) => ({
  name: `swap ${first} and ${second}`,
  query: { [first]: "write", [second]: "write" },
  row(a, b) {
    const held = a.value;
    a.value = b.value;
    b.value = held;
  },
});

export const fieldsOf = (names, value) =>
  Object.fromEntries(names.map((name) => [name, { value }]));

/** Spawns `size` entities of each kind, a list of component names, and steps through `passes`. */
export function prepareIteration({ createWorld, size }, kinds, passes) {
  const world = createWorld(fieldsOf(kinds.flat(), "i32"), { capacity: size * kinds.length });
  const populations = kinds.map((kind) => Population.spawn(world, size, fieldsOf(kind, 1000)));
  for (const pass of passes) world.addSystem(pass);
  return {
    run: world.step,
    checksum: () => combine(populations.map((population) => population.checksum())),
  };
}

/** Who takes part in the iteration cases of the public noctjs/ecs-benchmark suite. */
export const publicSuiteEntrants = [
  colonnade("kernel", { target: speedOf(FASTEST_PEER, 1.5) }),
  colonnade("chunks", { options: { body: "chunks" }, target: speedOf(FASTEST_PEER, 0.9) }),
  colonnade("each", { options: { body: "each" } }),
  ...peers(),
];
