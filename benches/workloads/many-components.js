import { colonnade, labelOf, timeWithin } from "../harness/entrants.js";
import { weigh } from "./shared/data.js";
import { double, fieldsOf } from "./shared/iteration.js";

const withComponents = (components, target) =>
  colonnade(`each, ${components} in use`, { options: { body: "each", components }, target });
const one = withComponents(1);

export default {
  name: "many_components",
  work: "256,000 values doubled by `each`, split evenly among 1, 8 or 64 components that have a system each.",
  size: 256_000,
  // V8 needs more than a second to optimise 64 loops.
  pace: { warmUp: 2.5e9 },
  entrants: [
    one,
    withComponents(8, timeWithin(labelOf(one))),
    withComponents(64, timeWithin(labelOf(one), 1.2)),
  ],
  prepare({ createWorld, size, options: { components } }) {
    const names = Array.from({ length: components }, (_, i) => `C${i}`);
    const share = size / components;
    const world = createWorld(fieldsOf(names, "i32"), {
      capacity: size,
    });
    const groups = names.map((name, i) => {
      const entities = world.populate(share, { [name]: { value: 0 } });
      const values = Float64Array.from(entities, (_, row) => i * share + row);
      world.write(entities, name, "value", values);
      world.addSystem(double(name));
      return { name, entities };
    });
    return {
      run: world.step,
      checksum: () =>
        weigh(groups.flatMap(({ name, entities }) => [...world.read(entities, name, "value")])),
    };
  },
};
