import { colonnade, speedOf } from "../harness/entrants.js";
import { Population } from "./shared/data.js";

const NEIGHBOURS = 10;
const SIGHT = 16;
const PERSONAL_SPACE = 6;

const pair = { x: "f32", y: "f32" };
const schema = { Position: pair, Velocity: pair, Steering: pair };

export default {
  name: "neighbours",
  work: "50,000 boids move, are indexed anew, and work out their steering from about 10 neighbours each. They do not follow it, so that the density stays the same.",
  size: 50_000,
  entrants: [
    colonnade("kernel", { target: speedOf("javascript", 3) }),
    colonnade("kernel, 2 threads", {
      options: { threads: 2 },
      target: speedOf("colonnade, kernel", 1.7),
    }),
    { library: "javascript" },
  ],
  prepare({ createWorld, size }) {
    const side = Math.round(SIGHT * Math.sqrt((Math.PI * size) / NEIGHBOURS));
    const world = createWorld(schema, { capacity: size });
    const boids = Population.spawn(world, size, {
      Position: { x: side, y: side },
      Velocity: { x: 60, y: 60 },
      Steering: { x: 0, y: 0 },
    });
    world.addFlocking({ side, sight: SIGHT, personalSpace: PERSONAL_SPACE });
    return { run: world.step, checksum: () => boids.checksum() };
  },
};
