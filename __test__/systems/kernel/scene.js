// A world with every kind of thing that `uses` can reach, to run one body in as `kernel` and as `each`.
import {
  accumulate,
  ChildOf,
  component,
  event,
  explain,
  includeDisabled,
  isEcsError,
  math,
  optional,
  relation,
  singleton,
  system,
  t,
  tag,
  template,
  tilemap,
  World,
  write,
} from "colonnade";
import { expect, onTestFinished } from "vitest";
import { onEveryBackEnd } from "./back-ends.js";
import { Dice } from "./harness.js";

export const MOODS = ["calm", "wary", "wild"];
export const GEARS = [5, -1, 2.5];

export const Unit = component(
  "Unit",
  {
    n: t.f64(),
    small: t.i16(),
    flag: t.bool(),
    mood: t.enum(MOODS),
    gear: t.enum(GEARS),
    friend: t.ref(),
    trio: t.tuple(t.f32(), 3),
    pals: t.tuple(t.ref(), 2),
    bins: t.buffer(t.u8(), 5),
    label: t.string(4),
  },
  {
    methods: {
      grow(by = 1) {
        this.n += by;
        return this.n;
      },
    },
  },
);
export const Pack = component("Pack", { slots: t.buffer(t.i32(), 4) });
export const Stats = component(
  "Stats",
  { power: t.f32(), rank: t.u32(), mood: t.enum(MOODS), boss: t.ref(), pair: t.tuple(t.i8(), 2) },
  {
    methods: {
      doubled() {
        return this.power * 2;
      },
    },
  },
);
export const Burn = component(
  "Burn",
  { heat: t.u8().default(7), pair: t.tuple(t.f64(), 2) },
  { storage: "sparse" },
);
export const Marked = tag("Marked");
export const Owes = relation("Owes", { fields: { gold: t.i32() } });
export const Rules = singleton("Rules", {
  gravity: t.f32(),
  mood: t.enum(MOODS),
  king: t.ref(),
  odds: t.tuple(t.u16(), 3),
});
export const Shout = event("Shout", { by: t.ref(), volume: t.f32(), mood: t.enum(MOODS) });
export const Ping = event("Ping");
export const Spark = template(Stats({ power: 9 }), Burn, Marked);
const Ground = tilemap("Ground", t.i16(), { width: 5, height: 3, outside: -7 });

/** Bodies take `(u, pack, ctx)`. */
const query = [write(Unit), optional(write(Pack))];
const uses = {
  ...{ Stats, Burn, Marked, Owes, ChildOf, Rules, Shout, Ping, Spark },
  primes: [2, 3, 5, 7, 11],
  curve: Float32Array.of(0.1, -2.5, 1e9),
  ...{ Ground, math },
  weapons: [
    { damage: 3, mood: "wild", spread: [0.5, -1], pierces: true },
    { damage: 0.1, mood: "calm", spread: [], bonus: { crit: 2 } },
    { damage: -8, mood: "wary", spread: [4, 5, 6], bonus: null, pierces: false },
  ],
  byMood: { calm: { speed: 1 }, wary: { speed: 2.5 }, wild: { speed: 7 } },
  drops: [Spark, template(Stats({ rank: 4 })), template(Stats, Pack)],
  hurt: accumulate(Stats.power),
  cool: accumulate(Burn.heat, "min"),
  bump: accumulate(Unit.small),
  heaviest: accumulate(Rules.gravity, "max"),
};

export function freshWorld(options) {
  const world = new World(options);
  onTestFinished(() => world.dispose());
  return world;
}

function populate(world, count, seed) {
  const dice = new Dice(seed);
  const doomed = world.spawnMany(3);
  const all = [];
  const someone = () =>
    dice.below(6) === 0 || all.length === 0 ? dice.pick(doomed) : dice.pick(all);
  const maybe = () => (dice.below(5) === 0 ? null : someone());
  const small = () => dice.below(9) - 2;
  for (let at = 0; at < count; at++) {
    const mood = () => dice.pick(MOODS);
    const entity = world.spawn(
      Unit({
        n: small() / 2,
        small: small(),
        flag: dice.below(2) === 0,
        mood: mood(),
        gear: dice.pick(GEARS),
        friend: maybe(),
        trio: [small(), dice.below(100) / 7, small()],
        pals: [maybe(), maybe()],
        bins: Uint8Array.from([1, 2, 3, 4, 5], small),
      }),
    );
    const stats = {
      power: dice.below(50) / 3,
      rank: dice.below(2 ** 32),
      mood: mood(),
      boss: maybe(),
      pair: [small(), small()],
    };
    if (dice.below(4) > 0) world.add(entity, Stats(stats));
    if (dice.below(3) === 0) world.add(entity, Pack({ slots: [1, 2, 3, 4].map(small) }));
    if (dice.below(3) === 0)
      world.add(entity, Burn({ heat: small() & 255, pair: [small(), 0.25] }));
    if (dice.below(5) === 0) world.add(entity, Marked);
    if (dice.below(8) === 0) world.add(entity, ChildOf(someone()));
    while (dice.below(2) === 0) world.add(entity, Owes(someone(), { gold: small() }));
    all.push(entity);
  }
  world.set(Rules, { gravity: 9.81, mood: "wary", king: someone(), odds: [3, 1, 4] });
  world.tilemap(Ground).data.set(Array.from({ length: 15 }, (_, at) => at * at - 20));
  world.despawnMany(doomed);
}

/** Lines that tell worlds apart, the order of their rows included. */
function describeWorld(world) {
  const show = (_, value) =>
    typeof value === "number" ? `${Object.is(value, -0) ? "-" : ""}${value}` : value;
  const rows = Array.from(world.query(includeDisabled()), (entity) => {
    const values = [Unit, Pack, Stats, Burn].map((it) => world.tryGet(entity, it));
    const debts = Array.from(world.targets(entity, Owes), (to) => [
      to,
      world.get(entity, Owes(to)),
    ]);
    const rest = [
      world.has(entity, Marked),
      world.isDisabled(entity),
      world.target(entity, ChildOf),
    ];
    return JSON.stringify([entity, values, debts, rest], show);
  });
  return [...rows, JSON.stringify(world.get(Rules), show), `the next is ${world.spawn()}`];
}

function play(body, options = {}) {
  const {
    count = 83,
    seed = 1,
    ticks = 2,
    executor,
    terms = [],
    prepare,
    more,
    observed,
  } = options;
  const world = new World({ executor, seed });
  try {
    populate(world, count, seed);
    prepare?.(world);
    const log = [];
    for (const definition of observed ? [Stats, Burn, Marked, Owes] : []) {
      for (const kind of ["add", "remove"])
        world.on(kind, definition, (entity) => log.push(`${kind} ${entity}`));
    }
    const readers = [world.reader(Shout), world.reader(Ping)];
    const subject = system({
      name: "subject",
      query: [...query, ...terms],
      uses: { ...uses, ...more },
      ...body,
    });
    world.addSystems(subject);
    let faulted = false;
    for (let tick = 0; tick < ticks; tick++) {
      try {
        world.step();
      } catch (error) {
        if (!isEcsError(error) || error.code !== "KERNEL_FAULT") throw error;
        faulted = true;
      }
      for (const reader of readers)
        reader.each((sent) => log.push(`event ${JSON.stringify(sent)}`));
    }
    return { state: describeWorld(world), log, faulted, explanation: explain(world, subject) };
  } finally {
    world.dispose();
  }
}

/** Asserts that every back end leaves the world as `each` does with `oracle`, and gives the widest's run. */
export function expectSameWorld(kernel, { oracle = kernel, ...options } = {}) {
  let threw = false;
  // Where JavaScript throws, a kernel stops only that row.
  const each = (u, pack, ctx) => {
    try {
      oracle(u, pack, ctx);
    } catch {
      threw = true;
    }
  };
  const expected = play({ each }, { ...options, observed: true });
  // Without observers, changes are applied in bulk.
  const unobserved = { ...expected, log: expected.log.filter((line) => line.startsWith("event")) };
  function expectSame(body, observed) {
    const [actual, wanted] = [
      play(body, { ...options, observed }),
      observed ? expected : unobserved,
    ];
    const where = `in ${actual.explanation.lanes} lanes, with seed ${options.seed}, after\n${kernel}\n`;
    for (const part of ["state", "log"]) {
      const at = actual[part].findIndex((line, at) => line !== wanted[part][at]);
      expect(actual[part][at], where).toBe(wanted[part][at]);
      expect(actual[part].length, where).toBe(wanted[part].length);
    }
    expect(actual.faulted, `whether a row faulted ${where}`).toBe(threw && "kernel" in body);
    return actual;
  }
  expectSame({ each }, false);
  const { log } = expectSame({ kernel }, true);
  return { ...onEveryBackEnd(() => expectSame({ kernel }, false)), log };
}

/** The message with which a kernel is refused. */
export function refusalOf(kernel, more) {
  try {
    play({ kernel }, { count: 0, more });
  } catch (error) {
    expect(error.code).toBe("KERNEL_COMPILE");
    return error.message;
  }
  throw new Error(`this was not refused:\n${kernel}`);
}
