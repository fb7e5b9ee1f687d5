import { colonnade, inGroup, peers, speedOf } from "../harness/entrants.js";
import { forEachEntity, singleCallEntrants } from "./shared/calls.js";
import { combine, Population } from "./shared/data.js";
import { body, schema } from "./shared/motion.js";

const entrants = ({ single, bulk } = {}) => [
  ...singleCallEntrants("oecs", single),
  colonnade("bulk", { options: { bulk: "list" }, target: speedOf("piecs", bulk) }),
  ...peers(),
];

function oneAtATime(world, size) {
  const spawn = world.spawner(body);
  const entities = Array.from({ length: size }, () => 0);
  return () => {
    for (let i = 0; i < size; i++) entities[i] = spawn();
    return entities;
  };
}

export default {
  name: "entity_cycle",
  work: "Spawn entities with two data components and their values, count them, despawn them, count again.",
  entrants: [
    ...inGroup("100,000", { size: 100_000 }, entrants({ single: 2, bulk: 1.5 })),
    ...inGroup("1,000", { size: 1000 }, entrants()),
  ],
  prepare({ createWorld, size, options: { bulk } }) {
    const world = createWorld(schema, { capacity: size, despawns: true });
    const count = world.counter(Object.keys(body));
    const spawnAll = bulk ? world.bulk.spawner(body) : oneAtATime(world, size);
    const despawnAll = bulk ? world.bulk.despawnMany : forEachEntity(world.despawn);
    let counted = 0;

    function cycle(inspect) {
      const entities = spawnAll(size);
      counted += count();
      inspect?.(entities);
      despawnAll(entities);
      counted += count();
      return world.reclaim?.();
    }

    return {
      run: cycle,
      async checksum() {
        let values;
        await cycle((entities) => {
          values = new Population(world, entities, body).checksum();
        });
        return combine([values, counted]);
      },
    };
  },
};
