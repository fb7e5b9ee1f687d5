// A small shooter, the same on both sides. The client's copy is bundled, and runs as WebAssembly.
import { component, event, host, system, t, tag, template, tilemap, World, write } from "colonnade";
import { Prediction } from "colonnade/prediction";

export { host, Prediction, system, World, write };

export const SIDE = 64;
export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
export const Gun = component("Gun", { heading: t.f32(), pulls: t.u32(), isJammed: t.bool() });
export const Shot = component("Shot", { left: t.u8().default(40) });
export const Owned = component("Owned", { by: t.ref() });
export const Input = component("Input", { turn: t.f32(), thrust: t.i8(), fire: t.bool() });
export const Fired = event("Fired", { by: t.ref(), pull: t.u32() });
export const Walls = tilemap("Walls", t.u8(), { width: SIDE, height: SIDE, outside: 1 });
/** Only the server has it, so a client fires in vain. */
export const Disarmed = tag("Disarmed");

export const NET = {
  components: [Position, Velocity, Gun, Shot, Owned, Fired, Walls],
  owner: Owned.by,
  quantize: [Position.x, Position.y, Velocity.x, Velocity.y].map((it) => [it, 0.01]),
  input: {
    component: Input,
    ranges: [
      [Input.turn, -1, 1],
      [Input.thrust, -1, 1],
    ],
    presses: [Input.fire],
  },
  predict: [Position, Velocity, Gun, Shot],
};

export const steer = system({
  name: "steer",
  query: [Input, write(Gun), write(Velocity)],
  kernel(input, gun, v, { dt }) {
    gun.heading += input.turn * 3 * dt;
    v.x = v.x * 0.95 + Math.cos(gun.heading) * input.thrust * 30 * dt;
    v.y = v.y * 0.95 + Math.sin(gun.heading) * input.thrust * 30 * dt;
  },
});

export const move = system({
  name: "move",
  query: [write(Position), write(Velocity)],
  uses: { Walls },
  kernel(p, v, { dt, Walls }) {
    if (Walls.get(p.x + v.x * dt, p.y) !== 0) v.x = -v.x;
    if (Walls.get(p.x, p.y + v.y * dt) !== 0) v.y = -v.y;
    p.x += v.x * dt;
    p.y += v.y * dt;
  },
});

export const shoot = system({
  name: "shoot",
  query: [Input, Position, write(Gun)],
  uses: { Bullet: template(Position, Velocity, Shot, Owned), Fired, Disarmed },
  kernel(input, p, gun, { Bullet, Fired, Disarmed, entity }) {
    if (!input.fire || Disarmed.has(entity)) return;
    gun.pulls++;
    for (const spread of [-0.1, 0.1]) {
      const aim = gun.heading + spread;
      const Velocity = { x: 20 * Math.cos(aim), y: 20 * Math.sin(aim) };
      Bullet.spawn({ Position: { x: p.x, y: p.y }, Velocity, Owned: { by: entity } });
    }
    Fired.emit({ by: entity, pull: gun.pulls });
  },
});

export const fade = system({
  name: "fade",
  query: [write(Shot)],
  kernel(shot, { despawn, entity }) {
    if (--shot.left === 0) despawn(entity);
  },
});

export function openWorld(systems = [steer, move, shoot, fade]) {
  const world = new World({ tickRate: 60 });
  world.addSystems(...systems);
  return world;
}
