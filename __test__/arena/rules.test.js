import { Executor, record, replay } from "colonnade";
import { describe, expect, test } from "vitest";
import { Arena } from "../../examples/arena/game/arena.js";
import * as d from "../../examples/arena/shared/definitions.js";
import * as rules from "../../examples/arena/shared/rules.js";
import { drain } from "../net/support.js";
import { upTo } from "../support/hosts.js";
import { churn, emptyArena, IDLE, joinDirectly, run } from "./support.js";

const { FULL_HEALTH, GUN, MAX_REWIND, SHIP_RADIUS } = rules;

/** Two ships whose shields have gone, 300 apart on the x axis. */
function duel() {
  const arena = emptyArena();
  const { world } = arena;
  const [ann, bob] = ["Ann", "Bob"].map((name) => joinDirectly(arena, name));
  world.step();
  world.set(ann.entity, d.Position, { x: 0, y: 0 });
  world.set(bob.entity, d.Position, { x: 300, y: 0 });
  run(arena, rules.SHIELD_TICKS + 1);
  /** Returns the damage. */
  function fire(more) {
    const before = world.get(bob.entity, d.Health.now);
    ann.steer({ ...IDLE, isFiring: true, seen: world.tick, ...more });
    run(arena, GUN.reload);
    return before - world.get(bob.entity, d.Health.now);
  }
  return { arena, world, ann, bob, fire };
}

describe("a shot", () => {
  test.each([
    ["hits where the shooter saw its target", -10.5, GUN.damage],
    ["misses if the shooter saw it leave", 0, 0],
    ["is judged in the present if it claims the future", 1e9, 0],
  ])("%s", (_, lag, damage) => {
    const { arena, world, bob, fire } = duel();
    bob.steer({ ...IDLE, moveY: 1 });
    run(arena, 14);
    expect(world.get(bob.entity, d.Position.y)).toBeGreaterThan(SHIP_RADIUS);
    expect(fire({ seen: world.tick + lag })).toBe(damage);
  });

  test("reaches no further back than the limit", () => {
    const { arena, world, bob, fire } = duel();
    const seen = world.tick;
    bob.steer({ ...IDLE, moveY: 1 });
    run(arena, MAX_REWIND + 14);
    expect(fire({ seen })).toBe(0);
  });

  test("aimed at the edge of what a replica shows, agrees with the server", () => {
    const damages = [-1, 1].map((margin) => {
      const { arena, ann, bob, fire } = duel();
      for (const player of [ann, bob]) player.steer({ ...IDLE, moveY: player === ann ? -1 : 1 });
      run(arena, 30);
      const shown = ann.replica.at(ann.replica.tick - 7.25);
      const [from, to] = [ann, bob].map(({ entity }) => shown.get(entity, d.Position));
      const [dx, dy] = [to.x - from.x, to.y - from.y];
      const aim = Math.atan2(dy, dx) + Math.asin((SHIP_RADIUS + margin) / Math.hypot(dx, dy));
      return fire({ aim, seen: shown.tick });
    });
    expect(damages).toEqual([GUN.damage, 0]);
  });

  test("is stopped by a shield and by a rock", () => {
    const { world, bob, fire } = duel();
    world.add(bob.entity, d.Shield({ until: world.tick + 5 }));
    expect([fire(), fire()]).toEqual([0, GUN.damage]);
    world.spawn(d.Rock, d.Position({ x: 150 }), d.Body({ radius: 30 }));
    world.step();
    expect(fire()).toBe(0);
  });

  test("survives a release in the same tick, and waits for the gun", () => {
    const { world, ann, bob } = duel();
    for (let tick = 0; tick <= GUN.reload; tick++) {
      for (let i = 0; i < 50; i++) ann.steer({ ...IDLE, isFiring: true, seen: world.tick });
      ann.steer({ ...IDLE, aim: 2 });
      expect(world.commands.pending).toBe(1);
      world.step();
    }
    expect(world.get(bob.entity, d.Health.now)).toBe(FULL_HEALTH - 2 * GUN.damage);
  });

  test("can be fired in the first tick, and at a ship that has left", () => {
    const { arena, world, ann, bob } = duel();
    const shots = world.reader(d.Shot);
    const seen = world.tick;
    arena.leave(bob);
    run(arena, 2);
    ann.steer({ ...IDLE, isFiring: true, seen });
    const late = joinDirectly(arena, "Cy");
    for (let tick = 0; tick < 2; tick++) {
      late.steer({ ...IDLE, isFiring: true });
      world.step();
    }
    const [first, second] = drain(shots);
    expect(first).toEqual({ shooter: ann.entity, victim: null, x: 300 - SHIP_RADIUS, y: 0 });
    expect(second.shooter).toBe(late.entity);
  });
});

test("a kill is scored once, the wreck returns, and the round goes to the killer", () => {
  const { arena, world, ann, bob, fire } = duel();
  const { replica } = bob;
  const [kills, results] = [replica.reader(d.Kill), replica.reader(d.RoundOver)];
  for (let shot = 0; shot < 7; shot++) fire({ seen: 0 });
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
  run(arena, rules.TICK_RATE + 2);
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
  run(arena, 2);
  const known = [d.Pilot, d.Score, d.Position, d.Health, d.Gun];
  const parts = ({ entity }) => known.filter((it) => ann.replica.has(entity, it));
  expect([parts(ann), parts(bob)]).toEqual([known, [d.Pilot, d.Score]]);
});

test("a client that is behind gets nothing, and then misses nothing", () => {
  const { arena, bob, fire } = duel();
  const [shots, { tick }] = [bob.replica.reader(d.Shot), bob.replica];
  bob.link.bufferedAmount = 1e6;
  fire();
  fire();
  expect([bob.peer.paused, bob.replica.tick]).toEqual([true, tick]);
  bob.link.bufferedAmount = 0;
  run(arena, 2);
  expect([shots.count, bob.replica.get(bob.entity, d.Health.now)]).toEqual([2, 60]);
});

test("a full arena seats nobody, until somebody leaves", () => {
  const arena = emptyArena();
  const players = Array.from({ length: rules.MAX_PLAYERS }, () => joinDirectly(arena, ""));
  expect(joinDirectly(arena, "")).toBe(null);
  arena.leave(players[0]);
  expect(joinDirectly(arena, "")).not.toBe(null);
});

test("under churn, ships stay in bounds, replicas follow, and nothing is left behind", () => {
  const arena = new Arena();
  const { world, net, players } = arena;
  const [fixtures, edge] = [world.entityCount, world.get(d.Bounds.radius)];
  const kills = world.reader(d.Kill);
  let killed = 0;
  churn(arena, 20 * Number(process.env.PROPERTY_RUNS ?? 100), () => {
    killed += drain(kills).length;
    expect([world.entityCount - fixtures, net.peers.length]).toEqual([players.size, players.size]);
    world.query(d.Position).each(({ x, y }) => expect(Math.hypot(x, y)).toBeLessThan(edge));
    for (const { replica, entity } of [...players].filter(({ peer }) => !peer.paused)) {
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
