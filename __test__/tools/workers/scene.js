// Plain JavaScript without vitest, so that Deno can load it too.
import { Buffer } from "node:buffer";
import { component, singleton, system, t, tag, World, write } from "colonnade";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
export const Health = component("Health", { now: t.i32().default(100) });
export const Wind = singleton("Wind", { x: t.f64().default(2) });
export const Marked = tag("Marked");

export const rowsModule = new URL("./bodies/rows.js", import.meta.url);

export function parallel(name, { minRows = 0, module = rowsModule, ...options } = {}) {
  const body = { module, export: name, minRows };
  return system({ name, query: [write(Health)], parallel: body, ...options });
}

export function healthWorld(name, count, options) {
  const world = new World();
  world.addSystems(parallel(name, options));
  return { world, entities: world.spawnMany(count, Health) };
}

/** Moving bodies in three tables, one of them without Velocity. */
export function populate(world, count) {
  const some = (share, ...bundles) => [...world.spawnMany(Math.ceil(count * share), ...bundles)];
  const moving = [...some(0.6, Position, Velocity), ...some(0.3, Position, Velocity, Marked)];
  for (const field of [Velocity.x, Velocity.y]) {
    const speeds = Float32Array.from(
      moving,
      (_, at) => (at % 977) / (field === Velocity.x ? 7 : -3),
    );
    world.scatter(moving, field, speeds);
  }
  some(0.1, Position);
}

export function motionOf(world) {
  return [Position, Velocity].flatMap((it) => {
    const entities = world.query(it).entities();
    return [it.x, it.y].map((field) =>
      Buffer.from(world.gather(entities, field).buffer).toString("hex"),
    );
  });
}
