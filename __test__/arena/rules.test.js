import { Executor, record, replay } from "colonnade";
import { describe, expect, test } from "vitest";
import { Arena } from "../../examples/arena/game/arena.js";
import { autopilot } from "../../examples/arena/load/autopilot.js";
import * as d from "../../examples/arena/shared/definitions.js";
import * as rules from "../../examples/arena/shared/rules.js";
import { drain } from "../net/support.js";
import { upTo } from "../support/hosts.js";
import { churn, emptyArena, joinDirectly, run } from "./support.js";

const { FULL_HEALTH, GUN, ROCKET, SHIP_RADIUS } = rules;

/** Two ships whose shields have gone, 300 apart on the x axis, with 200 ms of round trip. */
function duel() {
  const arena = emptyArena();
  const { world } = arena;
  const [ann, bob] = ["Ann", "Bob"].map((name) => joinDirectly(arena, name, { latency: 0.1 }));
  world.step();
  world.set(ann.entity, d.Position, { x: 0, y: 0 });
  world.set(bob.entity, d.Position, { x: 300, y: 0 });
  run(arena, rules.SHIELD_TICKS + 1);
  /** Returns the damage. */
  function fire(once = { clicks: true }, ticks = 20) {
    const before = world.get(bob.entity, d.Health.now);
    ann.once = once;
    run(arena, ticks);
    return before - world.get(bob.entity, d.Health.now);
  }
  const rock = (x) => world.spawn(d.Rock, d.Position({ x }), d.Body({ radius: 40 }));
  return { arena, world, ann, bob, fire, rock };
}

describe("a shot", () => {
  test("at the edge of a ship that is drawn, agrees with the server", () => {
    const damages = [-3, 3].map((margin) => {
      const { arena, ann, bob, fire } = duel();
      bob.input = { moveY: 1 };
      run(arena, 50);
      const shown = () => ann.game.view.get(bob.entity, d.Position);
      const before = shown();
      run(arena, 1);
      // The aim of a frame is at what the last one drew.
      const { x, y } = shown();
      expect(y - before.y).toBeGreaterThan(4);
      const aim = Math.atan2(y, x) + Math.asin((SHIP_RADIUS + margin) / Math.hypot(x, y));
      return fire({ aim, clicks: true });
    });
    expect(damages).toEqual([GUN.damage, 0]);
  });

  test("is stopped by a shield and by a rock", () => {
    const { arena, world, bob, fire, rock } = duel();
    world.add(bob.entity, d.Shield({ until: world.tick + 15 }));
    expect([fire(), fire()]).toEqual([0, GUN.damage]);
    rock(150);
    run(arena, 20);
    expect(fire()).toBe(0);
  });

  test("shows at once and once only, and waits for the gun", () => {
    const { arena, world, ann, bob } = duel();
    const shots = ann.game.reader(d.Shot);
    ann.input = { isFiring: true };
    run(arena, 1);
    expect(shots.count).toBe(1);
    run(arena, GUN.reload + 1);
    ann.input = {};
    run(arena, 40);
    expect([shots.count, world.get(bob.entity, d.Health.now)]).toEqual([
      2,
      FULL_HEALTH - 2 * GUN.damage,
    ]);
  });

  test("can be fired at a ship that has left", () => {
    const { arena, world, ann, bob } = duel();
    const [shots, hits] = [world.reader(d.Shot), world.reader(d.Hit)];
    arena.leave(bob);
    ann.once = { clicks: true };
    run(arena, 20);
    expect([shots.count, hits.count]).toEqual([1, 0]);
  });
});

describe("a rocket", () => {
  test("is in the first frame, and is the same entity until it hits", () => {
    const { ann, fire } = duel();
    const rockets = ann.game.view.query(d.Rocket);
    expect([fire({ launches: true }, 1), rockets.count]).toEqual([0, 1]);
    const { first } = rockets;
    expect([fire({}, 30), rockets.first]).toEqual([0, first]);
    expect([fire({}, 30), rockets.count]).toEqual([ROCKET.damage, 0]);
  });

  test("bursts on a column once, as it was predicted to", () => {
    const { arena, ann, fire, rock } = duel();
    rock(150);
    run(arena, 20);
    const [blasts, { corrections }] = [ann.game.reader(d.Blast), ann.game.stats()];
    expect([fire({ launches: true }, 14), blasts.count]).toEqual([0, 1]);
    expect([fire({}, 60), blasts.count, ann.game.stats().corrections]).toEqual([0, 1, corrections]);
  });
});

test("a ship flies among columns without a correction", () => {
  const arena = new Arena({ bots: 0 });
  const ann = joinDirectly(arena, "Ann", { latency: 0.1 });
  run(arena, 60);
  const { corrections } = ann.game.stats();
  let bumps = 0;
  for (let tick = 0; tick < 1200; tick++) {
    ann.input = autopilot(ann.game, tick >> 7);
    run(arena, 1);
    bumps += Number(arena.world.get(ann.entity, d.Push.x) !== 0);
  }
  expect([bumps > 10, ann.game.stats().corrections]).toEqual([true, corrections]);
});

test("a ship behind a column is in no packet, until it comes round", () => {
  const { arena, ann, bob, rock } = duel();
  rock(150);
  run(arena, 20);
  const knows = () => [d.Position, d.Score].map((it) => ann.replica.has(bob.entity, it));
  expect(knows()).toEqual([false, true]);
  bob.input = { moveY: 1 };
  run(arena, 50);
  expect(knows()).toEqual([true, true]);
});

test("a round in which the best are level is a draw", () => {
  const { arena, world, ann, bob } = duel();
  const results = world.reader(d.RoundOver);
  for (const { entity } of [ann, bob]) world.set(entity, d.Score.kills, 3);
  world.set(d.Round.secondsLeft, 1);
  run(arena, rules.TICK_RATE);
  expect(drain(results)).toEqual([{ winner: null }]);
});

test("a kill is scored once, the wreck returns, and the round goes to the killer", () => {
  const { arena, world, ann, bob, fire } = duel();
  const { replica } = bob;
  const [kills, results] = [replica.reader(d.Kill), replica.reader(d.RoundOver)];
  for (let shot = 0; shot < 7; shot++) fire();
  const scores = () => [ann, bob].map(({ entity }) => Object.values(replica.get(entity, d.Score)));
  expect(drain(kills)).toEqual([{ killer: ann.entity, victim: bob.entity }]);
  expect([scores(), replica.has(bob.entity, d.Wrecked)]).toEqual([
    [
      [1, 0],
      [0, 1],
    ],
    true,
  ]);

  run(arena, rules.RESPAWN_TICKS);
  expect(replica.get(bob.entity, d.Health.now)).toBe(FULL_HEALTH);
  expect(replica.has(bob.entity, d.Shield)).toBe(true);
  world.set(d.Round.secondsLeft, 1);
  run(arena, rules.TICK_RATE + 10);
  expect([drain(results), scores().flat()]).toEqual([[{ winner: ann.entity }], [0, 0, 0, 0]]);
});

test("a kit repairs only a damaged ship, and another appears", () => {
  const { arena, world, bob, fire } = duel();
  const kit = world.spawn(d.RepairKit, d.Position({ x: 300 }), d.Body({ radius: 14 }));
  run(arena, 2);
  expect(world.isAlive(kit)).toBe(true);
  expect([fire(), world.isAlive(kit), world.query(d.RepairKit).count]).toEqual([0, false, 1]);
  expect(world.get(bob.entity, d.Health.now)).toBe(FULL_HEALTH);
});

test("of a ship out of view, a client knows only the name and the score", () => {
  const { arena, world, ann, bob } = duel();
  world.set(ann.entity, d.Position.x, -700);
  run(arena, 10);
  const known = [d.Pilot, d.Score, d.Position, d.Health, d.Gun];
  const parts = ({ entity }) => known.filter((it) => ann.replica.has(entity, it));
  expect([parts(ann), parts(bob)]).toEqual([known, [d.Pilot, d.Score]]);
});

test("a client that is behind gets nothing, and then misses nothing", () => {
  const { arena, bob, fire } = duel();
  bob.link.bufferedAmount = 1e6;
  run(arena, 10);
  const [shots, { tick }] = [bob.replica.reader(d.Shot), bob.replica];
  fire();
  fire();
  expect([bob.peer.paused, bob.replica.tick]).toEqual([true, tick]);
  bob.link.bufferedAmount = 0;
  run(arena, 10);
  expect([shots.count, bob.replica.get(bob.entity, d.Health.now)]).toEqual([2, 60]);
});

test("a full arena seats nobody, until somebody leaves", () => {
  const arena = emptyArena();
  const players = Array.from({ length: rules.MAX_PLAYERS }, () => arena.join("", {}));
  expect(arena.join("", {})).toBe(null);
  arena.leave(players[0]);
  expect(arena.join("", {})).not.toBe(null);
});

test("under churn, ships stay in bounds, replicas follow, and nothing is left behind", () => {
  const arena = new Arena();
  const { world, net, players } = arena;
  const [fixtures, edge] = [world.entityCount, world.get(d.Bounds.radius)];
  const kills = world.reader(d.Kill);
  let killed = 0;
  churn(arena, 20 * Number(process.env.PROPERTY_RUNS ?? 100), () => {
    killed += drain(kills).length;
    const ships = world.entityCount - world.query(d.Rocket).count - fixtures;
    expect([ships, net.peers.length]).toEqual([players.size, players.size]);
    world
      .query(d.Position, d.Pilot)
      .each(({ x, y }) => expect(Math.hypot(x, y)).toBeLessThan(edge));
    for (const { replica, entity, frame } of [...players].filter(({ peer }) => !peer.paused)) {
      frame();
      expect(replica.query(d.Score).count).toBe(world.query(d.Score).count);
      expect(replica.get(entity, d.Position.x)).toBeCloseTo(world.get(entity, d.Position.x), 0);
    }
  });
  expect(killed).toBeGreaterThan(0);
  expect(world.commands.failed).toBe(0);
});

test("bots fight by themselves", () => {
  const arena = new Arena();
  const kills = arena.world.reader(d.Kill);
  run(arena, 30 * rules.TICK_RATE);
  expect(kills.count).toBeGreaterThan(5);
});

test("a recorded match replays, on other threads and without its players", () => {
  const arena = new Arena();
  const recording = record(arena.world);
  churn(arena, 600);
  const { world } = new Arena({ executor: new Executor({ threads: upTo(3) }) });
  replay(world, recording.stop());
  expect([world.tick, world.hash()]).toEqual([600, arena.world.hash()]);
});
