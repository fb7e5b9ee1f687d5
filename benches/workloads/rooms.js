import { atMost, colonnade, inGroup } from "../harness/entrants.js";
import { Population, weigh } from "./shared/data.js";
import { body, passes, schema } from "./shared/motion.js";
import { residentBytes } from "./shared/resident.js";

const ENTITIES = 200;
const systems = Array.from({ length: 10 }, (_, i) => ({
  ...(i % 2 === 0 ? passes.integrate : passes.steer),
  name: `system ${i}`,
}));

const bodies = (target) => [
  colonnade("kernel", { target }),
  colonnade("each", { options: { body: "each" }, target }),
];

export default {
  name: "rooms",
  work: "1,000 worlds of 200 entities and 10 systems, stepped in turn. Figures are for one world; an empty step has the entities and no systems.",
  size: 1000,
  entrants: [
    ...inGroup("resident", { measures: "bytes", perItem: true }, bodies(atMost(256 * 1024))),
    ...inGroup("step", { perItem: true }, bodies()),
    colonnade(undefined, {
      group: "empty step",
      perItem: true,
      options: { empty: true },
      target: atMost(2000),
    }),
  ],
  prepare({ createWorld, size, options: { empty } }) {
    const rooms = [];

    function stepAll() {
      while (rooms.length < size) {
        const world = createWorld(schema, { capacity: ENTITIES });
        if (!empty) for (const pass of systems) world.addSystem(pass);
        rooms.push(Population.spawn(world, ENTITIES, body));
      }
      for (let i = 0; i < size; i++) rooms[i].world.step();
    }

    return {
      // The first call opens the rooms; it is one of the untimed ones that lead to the checksum.
      run: stepAll,
      async bytes() {
        const before = await residentBytes();
        stepAll();
        return (await residentBytes()) - before;
      },
      checksum: () => weigh(rooms.map((room) => room.checksum())),
    };
  },
};
