import {
  ANY,
  ChildOf,
  changed,
  component,
  type Entity,
  type EntityArray,
  event,
  objectComponent,
  optional,
  relation,
  removed,
  resource,
  singleton,
  sortBy,
  system,
  t,
  World,
  write,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Position } from "./world.js";

enum Team {
  Red,
  Blue,
}
const Unit = component(
  "Unit",
  {
    team: t.enum(Team),
    mood: t.enum(["calm", "angry"]).default("angry"),
    name: t.string(),
    at: t.tuple(t.f32(), 2).default([1, 2]),
    items: t.array(t.ref(), 4),
    heat: t.buffer(t.f32(), 2),
  },
  {
    storage: "sparse",
    methods: {
      isAngry() {
        return this.mood === "angry";
      },
    },
  },
);
const Owes = relation("Owes", { fields: { gold: t.u32() } });
const Aims = relation("Aims", { fields: ["skill"], exclusive: true });
const Mesh = objectComponent("Mesh", (size: number) => ({ size }), {
  reset(mesh, size) {
    mesh.size = size;
  },
});
const Clock = singleton("Clock", { hour: t.u8() });
const Hit = event("Hit", { victim: t.ref() });
const Seed = resource<string>("Seed");
const world = new World();

const entity = world.spawn(Unit({ team: Team.Blue, at: [0, 0], heat: [1, 2] }), Mesh(1));
world.add(entity, Owes(entity, { gold: 1 }), ChildOf(entity));
typeOf(world.get(entity, Unit.team)).is<Team>();
typeOf(world.get(entity, Unit.mood)).is<"calm" | "angry">();
typeOf(world.get(entity, Unit.at)).is<[number, number]>();
typeOf(world.get(entity, Unit.items)).is<(Entity | null)[]>();
typeOf(world.get(entity, Unit.heat)).is<Float32Array>();
typeOf(world.get(entity, Owes(entity))).is<{ gold: number }>();
typeOf(world.take(entity, Mesh)).is<{ size: number }>();
typeOf(world.accessor(entity, Unit).isAngry()).is<boolean>();
typeOf(world.get(Clock.hour)).is<number>();
typeOf(world.resource(Seed)).is<string>();
typeOf(world.sources(entity, ChildOf)).is<EntityArray>();
typeOf(world.entity(entity).add(Frozen).get(Position.x)).is<number>();
world.set(Clock, { hour: 1 });
world.singleton(Clock).hour++;
world.reader(Hit).each((hit) => typeOf(hit.victim).is<Entity | null>());
world.on("add", Owes, (_, target) => typeOf(target).is<Entity>());
world.on("enter", world.query(Position), (it) => typeOf(it).is<Entity>(), { existing: true });

world
  .query(
    ChildOf(entity),
    write(Owes(entity)),
    Owes(ANY),
    Aims(ANY),
    optional(Mesh),
    world.space("a"),
  )
  .sortBy(Position.x)
  .each((debt, aim, mesh, last) => {
    debt.gold = aim.skill;
    typeOf(mesh).is<{ size: number } | null>();
    typeOf(last).is<Entity>();
  });
world.reader(changed(Position), removed(Unit)).each((unit, last) => {
  typeOf(last).is<Entity>();
  // @ts-expect-error the last value is read-only
  unit.at[0] = 1;
  // @ts-expect-error the last value is read-only
  unit.heat[0] = 1;
});
world.query(Unit).chunks((unit) => {
  typeOf(unit.name.get(0)).is<string>();
  // @ts-expect-error a read-only column
  unit.name.set(0, "");
});
system({ name: "ranked", query: [Position, sortBy(Position.x)], kernel: (p) => p.x });

// @ts-expect-error no member
Unit({ mood: "sad" });
// @ts-expect-error no member
t.enum(["a"]).default("b");
// @ts-expect-error too short
Unit({ at: [1] });
// @ts-expect-error a number is no entity
Unit({ items: [1] });
// @ts-expect-error a misspelt field
Owes(entity, { silver: 1 });
// @ts-expect-error the factory needs its parameter
world.spawn(Mesh);
// @ts-expect-error a relation needs a target
world.spawn(ChildOf);
// @ts-expect-error a wrong value
world.emit(Hit, { victim: "me" });
// @ts-expect-error a wrong value
world.setResource(Seed, 1);
// @ts-expect-error a singleton takes no entity
world.get(entity, Clock.hour);

system({
  name: "narrowing",
  query: [],
  uses: { units: write(Unit) },
  each({ units, isAlive, enable }) {
    const victim = world.target(entity, ChildOf);
    if (units.has(victim)) units.at(victim).name = "hit";
    else typeOf(victim).is<Entity | null>();
    if (isAlive(victim)) enable(victim);
  },
});
