// What `fixtures/entities-1.json` was exported from. It must keep importing as this.
import { ChildOf, component, objectComponent, relation, t, tag, World } from "colonnade";

export const Stats = component(
  "Stats",
  {
    speed: t.f32(),
    luck: t.f64(),
    level: t.u8().default(1),
    isBoss: t.bool(),
    name: t.string(16),
    rank: t.enum({ Private: 10, Major: 20 }),
    moods: t.array(t.enum(["calm", "angry"]), 3),
    seal: t.bytes(4),
    place: t.tuple(t.i16(), 2),
    weights: t.buffer(t.f32(), 3),
  },
  { version: 2 },
);
export const Hands = component(
  "Hands",
  { main: t.ref(), spare: t.array(t.ref(), 3) },
  { storage: "sparse" },
);
export const Cursed = tag("Cursed");
export const Owes = relation("Owes", { fields: { gold: t.u16() } });
export const Bag = objectComponent("Bag", (held = {}) => ({ held }), {
  save: ({ held }) => held,
  load: (held) => ({ held }),
});
export const Sprite = objectComponent("Sprite", () => ({}), { transient: true });

export const STATS = {
  speed: Math.fround(0.1),
  luck: Number.NaN,
  level: 7,
  isBoss: true,
  name: "Åsa 日本",
  rank: 20,
  moods: ["angry", "calm"],
  seal: Uint8Array.of(0, 255),
  place: [-3, 4],
  weights: Float32Array.of(-0, Number.NEGATIVE_INFINITY, 1.5),
};
export const HELD = {
  items: ["Set", { count: 2n }],
  seen: new Map([[1, new Date(5)]]),
  odd: { $: [undefined, Number.NaN] },
};

export function newWorld(options) {
  const world = new World(options);
  world.register(Stats, Hands, Cursed, Owes, Bag, Sprite);
  return world;
}

export function spawnHero(world) {
  const bank = world.spawn();
  const hero = world.spawn(Stats(STATS), Bag(HELD), Sprite(), ChildOf(bank));
  const [sword, ring] = [world.spawn(ChildOf(hero)), world.spawn(ChildOf(hero), Cursed)];
  world.disable(world.spawn(ChildOf(sword)));
  world.add(hero, Hands({ main: sword, spare: [bank, ring] }));
  world.add(hero, Owes(ring, { gold: 3 }), Owes(bank, { gold: 9 }), Owes(hero, { gold: 1 }));
  return hero;
}
