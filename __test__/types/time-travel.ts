import {
  component,
  connectCommands,
  diff,
  type Entity,
  event,
  history,
  objectComponent,
  relation,
  singleton,
  t,
  World,
} from "colonnade";

const Health = component(
  "Health",
  { now: t.f32() },
  { version: 2, migrate: (old: { percent: number }, from) => ({ now: old.percent * from }) },
);
// @ts-expect-error
component("Wrong", { now: t.f32() }, { version: 1, migrate: () => ({ now: "1" }) });
// @ts-expect-error
relation("Wrong", { fields: ["gold"], version: 1, migrate: () => ({ glod: 1 }) });
const Score = singleton("Score", ["points"], {
  version: 1,
  migrate: (old) => ({ points: Number(old.score) }),
});
const Hit = event("Hit", { damage: t.u8() }, { version: 1, migrate: () => ({ damage: 1 }) });
objectComponent("Path", () => ({ stops: [1] }), {
  save: (path) => path.stops,
  load: (stops) => ({ stops: stops.slice() }),
});

const world = new World();
const entity = world.spawn(Health);
for (const commands of [world.commands, connectCommands(world.commands.port())]) {
  commands.spawn(Health({ now: 1 })).done satisfies Promise<Entity>;
  commands.set(entity, Health.now, 1);
  commands.set(Score, { points: 1 });
  commands.emit(Hit, { damage: 1 });
  // @ts-expect-error
  commands.set(entity, Health, { nwo: 1 });
  // @ts-expect-error
  commands.despawn(commands.spawn().entity);
}

const past = history(world, { ticks: 8, interpolate: [[Health.now, "step"]] }).at(0.5);
past.get(entity, Health).now satisfies number;
past.get(Score.points) satisfies number;
// @ts-expect-error
past.tryGet(entity, Health.now) satisfies number;
// @ts-expect-error
past.set(entity, Health.now, 1);

world.hash() satisfies bigint;
world.on("restore", () => {});
diff(world.snapshot(), world.snapshot({ history: true }))?.entity satisfies Entity | undefined;

interface OldHealth {
  percent: number;
}
component("Newer", ["now"], { version: 1, migrate: (old: OldHealth) => ({ now: old.percent }) });
relation("Newer", {
  fields: ["now"],
  version: 1,
  migrate: (old: OldHealth) => ({ now: old.percent }),
});
world.snapshot().buffer satisfies ArrayBuffer;
