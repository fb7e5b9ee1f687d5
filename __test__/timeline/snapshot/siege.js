// A game in which every system can be a kernel: combat, a map, crowds and loot.
import {
  accumulate,
  ChildOf,
  component,
  event,
  history,
  math,
  not,
  optional,
  singleton,
  spatialIndex,
  system,
  t,
  template,
  tilemap,
  World,
  write,
} from "colonnade";

const SIDE = 64;
export const Place = component("Place", { x: t.f32(), y: t.f32() });
export const Body = component("Body", { health: t.i16().default(40), kills: t.u8() });
const Shot = component("Shot", { kind: t.u8(), angle: t.f64(), owner: t.ref() });
const Slow = component("Slow", { factor: t.f32().default(0.5) }, { storage: "sparse" });
const Loot = component("Loot", { gold: t.u16() });
export const Tally = singleton("Tally", { damage: t.f64(), furthest: t.f32() });
const Died = event("Died", { x: t.f32(), y: t.f32(), near: t.ref() });
export const Walls = tilemap("Walls", t.u8(), { width: SIDE, height: SIDE, outside: 1 });
const Bodies = spatialIndex("Bodies", { position: Place, filter: [Body], cellSize: 2 });
const weapons = JSON.parse(
  '[{ "damage": 9, "reach": 0.7 }, { "damage": 2.5, "reach": 2, "slows": true }]',
);

const SYSTEMS = [
  {
    name: "wander",
    query: [write(Place), Body, optional(Slow)],
    uses: { Walls, math, furthest: accumulate(Tally.furthest, "max") },
    body(p, _, slow, { Walls, math, furthest, random, dt }) {
      const [angle, step] = [random() * 7, 20 * dt * (slow?.factor ?? 1)];
      const [x, y] = [p.x + math.cos(angle) * step, p.y + math.sin(angle) * step];
      if (Walls.get(x, y) !== 0) return;
      p.x = x;
      p.y = y;
      furthest(math.hypot(x, y));
    },
  },
  {
    name: "fire",
    every: 3,
    query: [Place, Body, not(Slow)],
    uses: { Bullet: template(Place, Shot) },
    body(p, _, { Bullet, random, entity, dt }) {
      if (random() > 4 * dt) return;
      const values = { kind: random() < 0.5 ? 0 : 1, angle: random() * 7, owner: entity };
      Bullet.spawn({ Place: { x: p.x, y: p.y }, Shot: values }, { parent: entity });
    },
  },
  {
    name: "strike",
    query: [write(Place), Shot],
    uses: {
      Bodies,
      Walls,
      Slow,
      weapons,
      math,
      hurt: accumulate(Body.health),
      dealt: accumulate(Tally.damage),
    },
    body(p, shot, { Bodies, Walls, Slow, weapons, math, hurt, dealt, entity, despawn }) {
      p.x += math.cos(shot.angle);
      p.y += math.sin(shot.angle);
      if (Walls.get(p.x, p.y) !== 0) return despawn(entity);
      const { damage, reach, slows } = weapons[shot.kind];
      for (const victim of Bodies.within(p.x, p.y, reach, { limit: 3, except: shot.owner })) {
        hurt(victim, -damage);
        dealt(damage / 3);
        if (slows) Slow.add(victim);
        despawn(entity);
      }
    },
  },
  {
    name: "die",
    query: [Place, Body],
    uses: { Bodies, Died },
    body(p, body, { Bodies, Died, entity, despawn }) {
      if (body.health > 0) return;
      Died.emit({ x: p.x, y: p.y, near: Bodies.nearest(p.x, p.y, 3, { except: entity }) });
      despawn(entity);
    },
  },
  {
    name: "reward",
    every: 2,
    events: Died,
    uses: {
      kill: accumulate(Body.kills),
      drops: [template(Place, Loot({ gold: 5 })), template(Place, Body)],
    },
    body({ x, y, near }, { kill, drops, random }) {
      kill(near, 100);
      drops[Math.floor(random() * 2)].spawn({ Place: { x, y } });
    },
  },
];

const dig = system({
  name: "dig",
  uses: { walls: write(Walls) },
  run({ walls, random, tick }) {
    if (tick % 2) walls.set(random() * SIDE, random() * SIDE, 1);
    else walls.data[Math.floor(random() * SIDE * SIDE)] ^= 1;
  },
});

export function openSiege({ kind = "kernel", crowd = 900, ...options } = {}) {
  const world = new World({ seed: 3, ...options });
  world.register(ChildOf);
  const populate = system({
    name: "populate",
    phase: "startup",
    run({ random }) {
      for (let i = 0; i < crowd; i++)
        world.spawn(Place({ x: random() * SIDE, y: random() * SIDE }), Body({ health: 12 }));
    },
  });
  const systems = SYSTEMS.map(({ body, ...rest }) => system({ ...rest, [kind]: body }));
  world.addSystems(populate, dig, ...systems);
  return { world, systems, past: history(world, { ticks: 8 }) };
}

/** The hash after each tick. */
export function playSiege({ ticks = 30, meddle = (game) => game, ...options } = {}) {
  const hashes = [];
  let game = meddle(openSiege(options));
  while (game.world.tick < ticks) {
    game.world.step();
    hashes[game.world.tick - 1] = String(game.world.hash());
    game = meddle(game);
  }
  game.world.dispose();
  return hashes;
}
