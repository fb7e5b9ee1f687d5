// The game of `horde`. All is in kernels but the flow field and the spawner.
import { Replica } from "../../../dist/net/client/index.js";
import { Replicator } from "../../../dist/net/replication/index.js";
import {
  accumulate,
  component,
  event,
  or,
  query,
  singleton,
  spatialIndex,
  system,
  t,
  template,
  tilemap,
  write,
} from "../../../index.js";
import {
  buildWalls,
  FLOW_TICKS,
  findFlow,
  heroAt,
  PLAYERS,
  RULES,
  SIDE,
  spawner,
  tally,
  VIEW_RADIUS,
  WAYS,
} from "../../workloads/shared/horde-rules.js";

const pair = { x: t.f32(), y: t.f32() };
const [Position, Velocity] = [component("Position", pair), component("Velocity", pair)];
const Monster = component("Monster", { kind: t.u8(), health: t.i16() });
const Shot = component("Shot", { weapon: t.u8() });
const Loot = component("Loot", { gold: t.u8(), ticks: t.u16().default(300) });
const Hero = singleton("Hero", { ...pair, gold: t.f64(), kills: t.f64() });
const Died = event("Died", { ...pair, kind: t.u8() });
const Walls = tilemap("Walls", t.u8(), { width: SIDE, height: SIDE, outside: 1 });
const Flow = tilemap("Flow", t.u8(), { width: SIDE, height: SIDE });
const Monsters = spatialIndex("Monsters", {
  position: Position,
  filter: [Monster],
  cellSize: RULES.spacing,
});

const flow = system({
  name: "flow",
  every: FLOW_TICKS,
  uses: { flow: write(Flow), walls: write(Walls), Hero },
  run: ({ flow, walls, Hero }) => findFlow(flow.data, walls.data, Hero),
});

const chase = system({
  name: "chase",
  query: [Position, write(Velocity), Monster],
  uses: { Hero, Walls, Flow, WAYS, RULES },
  kernel(p, v, monster, { Hero, Walls, Flow, WAYS, RULES }) {
    const dx = Hero.x - p.x;
    const dy = Hero.y - p.y;
    const distance = Math.sqrt(dx * dx + dy * dy);
    let x = dx / distance;
    let y = dy / distance;
    let sees = distance > 0 && distance < RULES.sight;
    for (let along = 1; sees && along < distance; along++)
      sees = Walls.get(p.x + x * along, p.y + y * along) === 0;
    if (!sees) {
      const way = Flow.get(p.x, p.y);
      x = WAYS.x[way];
      y = WAYS.y[way];
    }
    const { speed } = RULES.kinds[monster.kind];
    v.x = x * speed;
    v.y = y * speed;
  },
});

const separate = system({
  name: "separate",
  query: [Position, write(Velocity), Monster],
  uses: { Monsters, Position, RULES },
  kernel(p, v, _, { Monsters, Position, RULES: { spacing, pushUnit }, entity }) {
    let x = 0;
    let y = 0;
    for (const other of Monsters.within(p.x, p.y, spacing, { except: entity })) {
      const dx = p.x - Position.at(other).x;
      const dy = p.y - Position.at(other).y;
      const strength = 600 * (spacing / (Math.sqrt(dx * dx + dy * dy) + 0.01) - 0.9);
      x += Math.floor(dx * strength);
      y += Math.floor(dy * strength);
    }
    v.x += x * pushUnit;
    v.y += y * pushUnit;
  },
});

const strike = system({
  name: "strike",
  query: [Position, Velocity, Shot],
  uses: { Monsters, Walls, RULES, hurt: accumulate(Monster.health) },
  kernel(p, v, shot, { Monsters, Walls, RULES, hurt, entity, despawn, dt }) {
    const { damage, reach } = RULES.weapons[shot.weapon];
    const victims = Monsters.within(p.x, p.y, reach);
    for (const victim of victims) hurt(victim, -damage);
    if (victims.length > 0 || Walls.get(p.x + v.x * dt, p.y + v.y * dt) !== 0) despawn(entity);
  },
});

const move = system({
  name: "move",
  query: [write(Position), Velocity],
  uses: { Walls },
  kernel(p, v, { Walls, dt }) {
    const x = Math.fround(p.x + v.x * dt);
    const y = Math.fround(p.y + v.y * dt);
    if (Walls.get(x, p.y) === 0) p.x = x;
    if (Walls.get(p.x, y) === 0) p.y = y;
  },
});

const die = system({
  name: "die",
  query: [Position, Monster],
  uses: { Died },
  kernel(p, monster, { Died, entity, despawn }) {
    if (monster.health > 0) return;
    Died.emit({ x: p.x, y: p.y, kind: monster.kind });
    despawn(entity);
  },
});

const drop = system({
  name: "drop",
  events: Died,
  uses: { RULES, Coin: template(Position, Loot), killed: accumulate(Hero.kills) },
  kernel({ x, y, kind }, { RULES, Coin, killed }) {
    Coin.spawn({ Position: { x, y }, Loot: { gold: RULES.kinds[kind].gold } });
    killed(1);
  },
});

const collect = system({
  name: "collect",
  query: [write(Position), write(Loot)],
  uses: { Hero, RULES, earned: accumulate(Hero.gold) },
  kernel(p, loot, { Hero, RULES, earned, entity, despawn }) {
    const dx = Hero.x - p.x;
    const dy = Hero.y - p.y;
    const squared = dx * dx + dy * dy;
    if (squared < RULES.magnet * RULES.magnet) {
      p.x += dx / 32;
      p.y += dy / 32;
    }
    if (squared < 1) earned(loot.gold);
    if (squared < 1 || --loot.ticks === 0) despawn(entity);
  },
});

/** All but the players. */
const BODY = or(Monster, Shot, Loot);

function serve(world, send) {
  const components = [Position, Monster, Shot];
  const interest = spatialIndex("All", { position: Position, cellSize: VIEW_RADIUS / 2 });
  const net = new Replicator(world, { components, interest });
  const players = PLAYERS.map((place) => world.spawn(Position(place)));
  const peers = players.map((entity) => net.connect({ entity, radius: VIEW_RADIUS }));
  const replica = new Replica(components);
  const bodyOf = (it) => ({
    ...replica.get(it, Position),
    health: replica.tryGet(it, Monster.health) ?? 0,
  });
  return {
    encode: () => net.encode((peer, bytes) => send(peers.indexOf(peer), bytes)),
    apply: (bytes) => replica.apply(bytes),
    held: () => [...replica.query()].filter((it) => !players.includes(it)).map(bodyOf),
  };
}

export function horde(world, size) {
  const walls = world.tilemap(Walls).data;
  buildWalls(walls);
  const replenish = spawner(size, walls, {
    monster: (x, y, kind, health) =>
      world.spawn(Position({ x, y }), Velocity, Monster({ kind, health })),
    shot: (x, y, vx, vy, weapon) =>
      world.spawn(Position({ x, y }), Velocity({ x: vx, y: vy }), Shot({ weapon })),
  });
  const spawn = system({
    name: "spawn",
    uses: { hero: write(Hero), monsters: query(Monster) },
    run({ hero, monsters, tick }) {
      ({ x: hero.x, y: hero.y } = heroAt(tick));
      replenish(hero, monsters.count);
    },
  });
  world.addSystems(spawn, flow, chase, separate, strike, move, die, drop, collect);
  return {
    step: () => world.step(),
    serve: (send) => serve(world, send),
    checksum() {
      const [xs, ys] = [Position.x, Position.y].map((it) => world.gather(world.query(BODY), it));
      return tally(xs, ys, [world.get(Hero.gold), world.get(Hero.kills)]);
    },
  };
}
