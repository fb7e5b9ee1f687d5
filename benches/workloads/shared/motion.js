// Moving bodies: 16 bytes an entity. libraries/loops.rs has the same data and passes in Rust.
import {
  colonnade,
  colonnadeF32,
  FASTEST_PEER,
  onOneThreadAndTwo,
  peers,
  speedOf,
} from "../../harness/entrants.js";
import { Population } from "./data.js";

export const schema = {
  Position: { x: "f32", y: "f32" },
  Velocity: { x: "f32", y: "f32" },
};

export const body = { Position: { x: 1000, y: 1000 }, Velocity: { x: 100, y: 100 } };

export const passes = {
  integrate: {
    name: "integrate",
    query: { Position: "write", Velocity: "read" },
    row(p, v, { dt }) {
      p.x += v.x * dt;
      p.y += v.y * dt;
    },
  },
  steer: {
    name: "steer",
    query: { Position: "write", Velocity: "write" },
    uses: { targetX: 500, targetY: 500, acceleration: 300, maxSpeed: 80 },
    row(p, v, { dt, targetX, targetY, acceleration, maxSpeed }) {
      const x = p.x;
      const y = p.y;
      const dx = targetX - x;
      const dy = targetY - y;
      const pull = (acceleration * dt) / (Math.sqrt(dx * dx + dy * dy) + 1);
      let vx = v.x + dx * pull;
      let vy = v.y + dy * pull;
      const speed = Math.sqrt(vx * vx + vy * vy);
      if (speed > maxSpeed) {
        const brake = maxSpeed / speed;
        vx *= brake;
        vy *= brake;
      }
      v.x = vx;
      v.y = vy;
      p.x = x + vx * dt;
      p.y = y + vy * dt;
    },
  },
};

/** Steps a world of bodies through the pass that the `loop` option names. */
export function prepareMotion({ createWorld, size, options }) {
  const world = createWorld(schema, { capacity: size });
  const bodies = Population.spawn(world, size, body);
  world.addSystem(passes[options.loop]);
  return { run: world.step, checksum: () => bodies.checksum() };
}

/** Every body and every peer on one pass. `factors` are the targets, over the fastest peer. */
export function motionEntrants(loop, factors) {
  const details = (body, factor) => ({
    options: { loop, body },
    target: speedOf(FASTEST_PEER, factor),
  });
  const kernel = colonnade("kernel", { ...details("kernel"), targetInPage: speedOf("bitecs", 3) });
  return [
    ...onOneThreadAndTwo(kernel, factors.kernel),
    ...onOneThreadAndTwo(colonnadeF32("kernel f32", details("kernel")), factors.f32),
    colonnade("chunks", details("chunks", factors.chunks)),
    colonnade("each", details("each", factors.each)),
    ...peers().map((peer) => ({ ...peer, options: { loop } })),
  ];
}
