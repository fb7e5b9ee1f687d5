// Random games that use every feature. Each system folds all that it sees, in order, into `Ledger`, so
// that any difference in walk order, events or change readings shows in the hash.
// The stored fixtures are replayed on these definitions and systems: add to them in a copy.
import {
  ANY,
  added,
  ChildOf,
  changed,
  component,
  event,
  everyNTicks,
  hierarchy,
  history,
  host,
  objectComponent,
  reader,
  relation,
  removed,
  singleton,
  sortBy,
  spatialIndex,
  system,
  t,
  tag,
  template,
  World,
  write,
} from "colonnade";
import { checkInvariants } from "../../support/invariants.js";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f64().default(1), y: t.f64() });
export const Life = component("Life", { left: t.i16().default(9), wild: t.f32(), on: t.bool() });
export const Unit = component("Unit", {
  kind: t.enum(["scout", "archer", "tank"]),
  name: t.string(12),
  key: t.bytes(3),
  foe: t.ref(),
  friends: t.array(t.ref(), 3),
  flags: t.array(t.bool(), 3),
  pair: t.tuple(t.u16(), 2),
  trail: t.buffer(t.f32(), 3),
});
export const Burning = component("Burning", { heat: t.u8() }, { storage: "sparse" });
export const Elite = tag("Elite");
export const Hovered = tag("Hovered", { transient: true });
export const Owes = relation("Owes", { fields: { gold: t.u32() } });
export const Remembers = relation("Remembers", { onTargetDespawn: "orphan" });
export const Hunts = relation("Hunts", { exclusive: true });
export const Ledger = singleton("Ledger", { sum: t.u32() });
export const Weather = singleton("Weather", { wind: t.f32().default(0.5) });
export const Unused = singleton("Unused", { level: t.u8().default(3) });
export const Hit = event("Hit", { victim: t.ref(), damage: t.f32() });
export const Bag = objectComponent("Bag", (first = 0) => ({ items: [first] }), {
  save: ({ items }) => items,
  load: (items) => ({ items }),
});
export const Grid = spatialIndex("Grid", { position: Position, cellSize: 8 });
export const DEFINITIONS = [
  ...[Position, Velocity, Life, Unit, Burning, Elite, Owes, Remembers, Hunts],
  ...[Ledger, Weather, Hit, Bag],
];
export const HISTORY_TICKS = 10;
const LAG = 1.5;

export function randomFrom(seed) {
  let state = seed >>> 0;
  return (below) => {
    state = (state + 0x9e3779b9) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % below;
  };
}

function note(world, ...numbers) {
  const ledger = world.singleton(Ledger);
  for (const number of numbers) ledger.sum = Math.imul(ledger.sum, 31) + ((number * 64) | 0);
}

const pasts = new WeakMap();
const noting = (name, query, options = {}) =>
  system({
    name,
    query,
    ...options,
    each: (...given) => note(given.at(-1).world, given.at(-1).entity),
  });

const SYSTEMS = [
  system({
    name: "move",
    query: [write(Position), Velocity],
    uses: { weather: Weather },
    kernel(p, v, { dt, weather }) {
      p.x += (v.x + weather.wind) * dt * 30;
      p.y += Math.sin(v.y) * dt * 30;
    },
  }),
  system({
    name: "age",
    query: [write(Life), Position],
    uses: { hit: Hit, burning: Burning, spark: template(Position, Life({ left: 3 })) },
    kernel(life, p, { entity, random, despawn, hit, burning, spark }) {
      life.left -= 1;
      life.wild = Math.sqrt(life.left - 4) * 0 + p.x;
      if (life.left <= 0) despawn(entity);
      else if (random() < 0.1) hit.emit({ victim: entity, damage: life.wild });
      else if (random() < 0.12) burning.add(entity, { heat: life.left });
      else if (random() < 0.05) spark.spawn({ Position: { x: p.y, y: p.x } });
    },
  }),
  system({
    name: "crowd",
    query: [write(Velocity), Position],
    uses: { grid: Grid },
    kernel(v, p, { entity, grid }) {
      v.y += grid.count(p.x, p.y, 8, { except: entity }) / 7;
    },
  }),
  system({
    name: "hits",
    uses: { hits: reader(Hit) },
    runIf: everyNTicks(3),
    run({ hits, world }) {
      hits.each(({ victim, damage }) => {
        note(world, victim ?? 1, damage);
        if (victim !== null && world.random() < 0.1) throw new Error("a bug in the game");
      });
    },
  }),
  system({
    name: "cool",
    query: [write(Burning)],
    each(burning, { entity, world }) {
      note(world, entity, --burning.heat);
      if (burning.heat % 4 === 0) world.remove(entity, Burning);
    },
  }),
  system({
    name: "mourn",
    query: [removed(Life)],
    runIf: everyNTicks(4),
    each: (life, { entity, world }) => note(world, entity, life.left),
  }),
  system({
    name: "loot",
    query: [removed(Bag)],
    runIf: everyNTicks(5),
    each: (bag, { entity, world }) => note(world, entity, ...bag.items),
  }),
  system({
    name: "pack",
    query: [Bag],
    each(bag, { entity, random, world }) {
      note(world, ...bag.items);
      if (random() < 0.3) bag.items = [random(), bag.items[0]];
      if (random() < 0.3) world.markChanged(entity, Bag);
    },
  }),
  system({
    name: "settle debts",
    query: [Unit],
    each({ foe, friends }, { entity, world }) {
      const linked = [
        world.targets(entity, Owes),
        world.sources(entity, Owes),
        world.targets(entity, Remembers),
      ];
      note(world, foe ?? 1, ...friends.map(Number), ...linked.flatMap((it) => [...it]));
    },
  }),
  system({
    name: "look back",
    query: [Elite, Position],
    each({ x, y }, { entity, tick, world }) {
      if (tick < LAG) return;
      const past = pasts.get(world).at(tick - LAG);
      note(world, past.tryGet(entity, Position.x) ?? 1, ...past.spatial(Grid).within(x, y, 9));
    },
  }),
  system({ name: "rooms", run: ({ world }) => note(world, ...world.space("cave").entities()) }),
  noting("see moves", [changed(Position)], { priority: 1 }),
  noting("see units", [changed(Unit)], { runIf: everyNTicks(2) }),
  noting("see bags", [changed(Bag)], { runIf: everyNTicks(3) }),
  noting("see debts", [changed(Owes)], { runIf: everyNTicks(2) }),
  noting("see weather", [Elite, changed(Weather)], { runIf: everyNTicks(2) }),
  noting("see fires", [added(Burning)], { runIf: everyNTicks(3) }),
  noting("sort", [sortBy(Position.x)]),
  noting("climb", [Unit, hierarchy(ChildOf)]),
  noting("hunt", [Hunts(ANY)]),
  system({ name: "draw", phase: "update", query: [changed(Position)], each() {} }),
];

/** A world with the systems that this seed picks, and nothing in it. */
export function openGame(seed, { crowd = 0, order = 1, ...options } = {}) {
  const random = randomFrom(seed);
  const world = new World({ seed, ...options });
  world.register(...(order > 0 ? DEFINITIONS : DEFINITIONS.toReversed()));
  const populate = system({
    name: "populate",
    phase: "startup",
    run() {
      const all = world.spawnMany(crowd + 5, Position, Velocity);
      for (const entity of all)
        world.set(entity, Position, { x: world.random() * 300, y: world.random() * 300 });
    },
  });
  world.addSystems(populate, ...SYSTEMS.filter(() => seed === 0 || random(5) > 0));
  world.on("add", Burning, (entity) => world.add(entity, Elite));
  world.on("remove", Unit, (entity) => note(world, entity));
  const past = history(world, { ticks: HISTORY_TICKS });
  pasts.set(world, past);
  return { world, past };
}

/** Gives one tick's input, which follows from the seed and the world. `via` is it or its commands. */
export function giveInput(seed, world, via) {
  const random = randomFrom(seed * 1000 + world.tick);
  const pick = (list) => list[random(list.length)];
  const spawn = () => [Position({ x: random(40), y: random(40) }), pick([Life, Velocity, Elite])];
  const units = [...world.query(Unit).includeDisabled()];
  const actions = [
    () => via.spawn(...spawn()),
    () =>
      via.spawn(
        ...spawn(),
        Unit({ name: pick(["Ана", "龍", ""]), key: new Uint8Array([random(9)]) }),
      ),
    () => via.spawn(...spawn(), Unit({ kind: "tank", trail: [Number.NaN, -0, 1] }), Bag(random(9))),
    () => via.set(Weather.wind, pick([0.5, 1, -2])),
    () => via.emit(Hit, { damage: random(9) }),
    (a, b) => via.set(a, Unit, { foe: b, friends: [b, null], flags: [true], pair: [random(9), 1] }),
    (a, b) => via.add(a, Owes(b, { gold: random(3) })),
    (a, b) => via.add(b, Owes(a), Remembers(a)),
    (a, b) => via.add(a, Hunts(b), Velocity({ y: random(3) })),
    (a, b) => a > b && via.add(a, ChildOf(b)),
    (a, b) => via.remove(a, pick([Owes(b), Bag, Elite, Hunts])),
    (a) => via.add(a, Bag.of({ items: [random(9), Number.NaN] })),
    (a) => via.despawn(a),
    (a) => via[pick(["enable", "disable"])](a),
    () => world.random(),
    (a) => via === world && world.descendants(a, ChildOf).length < 3 && world.instantiate(a),
    () => via === world && world.space("cave").spawn(...spawn()),
    () => via === world && random(4) === 0 && world.space("cave").despawn(),
  ];
  for (let count = random(14); count > 0; count--) {
    const [action, a, b] = [pick(actions), pick(units), pick(units)];
    if (action.length === 0 || (world.isAlive(a) && world.isAlive(b))) action(a, b);
  }
}

export function step(world) {
  try {
    world.step();
  } catch (error) {
    if (error.cause?.message !== "a bug in the game") throw error;
  }
}

/** Looks at a world in many ways, none of which may change what it does next. */
export function look(world, random) {
  const some = world.query(Position).first;
  const looks = [
    () => world.get(Unused),
    () => world.snapshot({ history: true }),
    () => world.hash(),
    () => world.compact(),
    () => world.store.tables(),
    () => host === "native" && world.store.buffer(0),
    () => world.spatial(Grid).nearest(0, 0, 99),
    () => world.query(Burning, sortBy(Position.y)).entities(),
    () => world.reader(Hit),
    () => world.on("despawn", some, () => {}),
    () => world.add(some, Hovered),
    () => world.components(some),
  ];
  for (let count = 3; some !== null && count > 0; count--) looks[random(looks.length)]();
}

/** The hashes after each tick's input, and after each tick. */
export function play(seed, { ticks = 40, meddle = (game) => game, ...options } = {}) {
  const hashes = [];
  let game = openGame(seed, options);
  while (game.world.tick < ticks) {
    const { tick } = game.world;
    giveInput(seed, game.world, tick % 3 === 0 ? game.world.commands : game.world);
    if (tick % 3 !== 0) game = meddle(game, false);
    hashes[2 * tick] = game.world.hash();
    step(game.world);
    hashes[2 * tick + 1] = game.world.hash();
    game = meddle(game, true);
  }
  checkInvariants(game.world);
  game.world.dispose();
  return hashes.map(String);
}
