import { type Entity, type EntityArray, not, system, type World, write } from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Health, Position } from "./world.js";

const first = system({
  name: "first",
  query: [write(Position), Health, not(Frozen)],
  uses: { speed: 2, twice: (x: number) => 2 * x },
  kernel(p, h, context) {
    p.x += context.twice(context.speed) * context.dt;
    typeOf(context.entity).is<Entity>();
    // @ts-expect-error a read-only term
    h.now = 1;
    // @ts-expect-error a misspelt field
    p.z = 1;
    // @ts-expect-error a wrong value
    p.x = h.hurt;
    // @ts-expect-error a kernel has no world
    context.world;
    // @ts-expect-error not in uses
    context.sped;
  },
});

system({
  name: "others",
  after: [first, "second"],
  query: [Position],
  each: (p, { world, entity }) => world.set(entity, Health.now, p.x),
});
system({
  name: "chunks",
  query: [write(Position)],
  chunks(p, count, { entities }) {
    p.x.fill(0, 0, count);
    typeOf(entities).is<EntityArray>();
  },
});
system({ name: "run", run: ({ world }) => typeOf(world).is<World>() });
system({ name: "walk", query: [Health], run: ({ query }) => query.each((h) => h.hurt) });

// @ts-expect-error no body
system({ name: "none" });
// @ts-expect-error two bodies
system({ name: "two", query: [], each() {}, run() {} });
