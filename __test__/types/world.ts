import {
  type AnyComponent,
  component,
  type Entity,
  type EntityArray,
  has,
  not,
  optional,
  t,
  tag,
  template,
  World,
  write,
} from "colonnade";
import { typeOf } from "./same.js";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Health = component("Health", { now: t.i32().default(100), hurt: t.bool() });
export const Frozen = tag("Frozen");
const Named = component("Named", ["name", "length"]);
const world = new World();

const entity = world.spawn(Position({ x: 1 }), Health, Frozen, template(Named({ name: 1 })));
typeOf(entity).is<Entity>();
typeOf(world.spawnMany(2, Position)).is<EntityArray>();
typeOf(world.spawnMany(2)[0]).is<Entity>();
for (const each of world.spawnMany(2).subarray(1)) typeOf(each).is<Entity>();
for (const each of world.query(Position)) typeOf(each).is<Entity>();
typeOf(world.spawnMany(2).filter((it) => world.isAlive(it))[0]).is<Entity>();
world
  .spawnMany(2)
  .slice(1)
  .map((it) => world.get(it, Position.x));
typeOf(world.get(entity, Position.x)).is<number>();
typeOf(world.get(entity, Named.name)).is<number>();
typeOf(world.get(entity, Health)).is<{ now: number; hurt: boolean }>();
typeOf(world.tryGet(entity, Health.hurt)).is<boolean | undefined>();
typeOf(world.gather([entity], Health.now)).is<Int32Array>();
world.scatter(world.query(Health), Health.hurt, [true]);
world.scatter(world.spawnMany(1), Health.now, new Float64Array(1));
world.cursor(write(Position)).at(entity).x = 1;
export const generic = (any: AnyComponent) => world.has(entity, any) && world.get(entity, any);

world.query(write(Position), Frozen, optional(Health), not(Named), has(Named)).each((p, h, e) => {
  p.x = 1;
  typeOf(h).is<{ readonly now: number; readonly hurt: boolean } | null>();
  typeOf(e).is<Entity>();
});
world
  .query(write(Position))
  .and(Health)
  .chunks((p, h, count, entities) => {
    typeOf(p.x).is<Float32Array>();
    typeOf(h.now[count - 1]).is<number>();
    typeOf(entities).is<EntityArray>();
    p.x.set(h.now);
    // @ts-expect-error a read-only column
    h.now[0] = 1;
    // @ts-expect-error a read-only column
    h.now.fill(1);
    // @ts-expect-error a misspelt field
    p.z[0] = 1;
  });
world.query(Position).each((p) => {
  // @ts-expect-error a read-only term
  p.x = 1;
});
// @ts-expect-error a read-only term
world.cursor(Position).at(entity).x = 1;
// @ts-expect-error a read-only term
world.accessor(entity, Position).x = 1;

// @ts-expect-error a misspelt field
Position({ z: 1 });
// @ts-expect-error a misspelt field
world.get(entity, Position.z);
// @ts-expect-error a misspelt field
world.set(entity, Position, { z: 1 });
// @ts-expect-error a misspelt field
world.replace(entity, Position, { x: 1, z: 1 });

// @ts-expect-error a wrong value
Position({ x: "1" });
// @ts-expect-error a wrong value
world.set(entity, Health.hurt, 1);
// @ts-expect-error a wrong value
world.scatter([entity], Health.now, [true]);
// @ts-expect-error a wrong value
t.bool().default(0);
// @ts-expect-error a number is no entity
world.despawn(5);
// @ts-expect-error a tag has no data
write(Frozen);
// @ts-expect-error a bundle is no term
world.query(Position({ x: 1 }));
