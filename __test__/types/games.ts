import {
  accumulate,
  type Entity,
  event,
  math,
  singleton,
  spatialIndex,
  system,
  t,
  template,
  tilemap,
  World,
  write,
} from "colonnade";
import { typeOf } from "./same.js";
import { Health, Position } from "./world.js";

interface Weapon {
  damage: number;
  spread?: number[];
}

const weapons: Weapon[] = [{ damage: 1 }];
const Walls = tilemap("Walls", t.u8(), { width: 8, height: 8 });
const Stats = singleton("Stats", { damage: t.f64() });
const Died = event("Died", { by: t.ref() });
const Units = spatialIndex("Units", { position: Position, cellSize: 4 });
const drops = [template(Position), template(Position({ x: 1 }))];
const [hurt, dealt] = [accumulate(Health.now), accumulate(Stats.damage, "max")];

system({
  name: "strike",
  every: 2,
  query: [Position],
  uses: { Units, Walls, weapons, drops, math, hurt, dealt, walls: write(Walls) },
  kernel(p, { Units, Walls, weapons, drops, math, hurt, dealt, walls, entity }) {
    const { damage, spread } = weapons[Walls.get(p.x, p.y)];
    for (const victim of Units.within(p.x, p.y, 1, { limit: 6 })) hurt(victim, -damage);
    dealt(math.sin(spread?.[0] ?? math.PI));
    drops[0].spawn({ Position: { x: 1 } }, { parent: entity });
    // @ts-expect-error data is read-only
    weapons[0].damage = 2;
    // @ts-expect-error a singleton's takes no entity
    dealt(entity, 1);
    // @ts-expect-error a component's needs one
    hurt(1);
    // @ts-expect-error read-only
    Walls.set(0, 0, 1);
    // @ts-expect-error not in kernels
    walls.set(0, 0, 1);
    // @ts-expect-error it gives one entity
    Units.nearest(0, 0, 1, { limit: 1 });
    // @ts-expect-error the context has its own
    math.random();
  },
});

system({
  name: "reward",
  events: Died,
  uses: { hurt },
  kernel(died, context) {
    typeOf(died.by).is<Entity | null>();
    context.hurt(died.by, 1);
    // @ts-expect-error an event has no entity
    context.entity;
  },
});

system({
  name: "dig",
  events: Died,
  uses: { walls: write(Walls) },
  each: (_, { walls, world }) => walls.set(0, 0, world.tick),
});

// @ts-expect-error events take the place of a query
system({ name: "both", events: Died, query: [Position], each() {} });
// @ts-expect-error no event
system({ name: "wrong", events: Position, each() {} });
// @ts-expect-error no number
accumulate(Died.by);

new World().tilemap(Walls).data satisfies Uint8Array;
