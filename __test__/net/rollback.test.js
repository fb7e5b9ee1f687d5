// A rollback, with the ticks run again, is not a new connection.
import { ChildOf, component, event, history, system, t, tag } from "colonnade";
import { describe, expect, test } from "vitest";
import { drain, Game, Grid, Health, listen, MODES, Position, Secret, seen } from "./support.js";

const Beat = event("Beat", { tick: t.u32() });

/** `script` runs in each tick, with the number that the tick will have. */
function played(script) {
  const game = new Game({
    components: [Position, Health, Beat, { component: Secret, to: "owner" }],
    interest: Grid,
  });
  const { world } = game;
  world.addSystems(system({ name: "script", run: () => script(world, world.tick + 1) }));
  const past = history(world, { ticks: 20 });
  const again = (tick) => {
    const now = world.tick;
    past.rollback(tick);
    while (world.tick < now) world.step();
  };
  return { game, world, again };
}

describe.each(MODES)("%s", (_, mode) => {
  test("a client gets only what differs, and keeps its view and its history", () => {
    let push = 0;
    const { game, world, again } = played((world, tick) =>
      world.set(first, Position.x, tick + push),
    );
    const [first] = world.spawnMany(300, Position, Health);
    const { replica, packets } = game.join({ ...mode, radius: Infinity, maxBytes: 200 });
    game.tick(20);
    const log = listen(replica);
    replica.on("restore", () => log.push("restore"));
    push = 100;
    again(15);
    game.tick();
    expect([log, replica.entityCount]).toEqual([[["change", first, "Position"]], 300]);
    expect([packets.at(-1).length < 30, replica.at(18.5).get(first, Position.x)]).toEqual([
      true,
      18.5,
    ]);
  });

  test("each event of the ticks that stand arrives once, also if it waited", () => {
    let late = false;
    const { game, world, again } = played((world, tick) => {
      world.emit(Beat, { tick });
      if (late && tick === 3) world.emit(Beat, { tick: 33 });
    });
    const clients = [game.join(mode), game.join(mode)];
    const readers = clients.map(({ replica }) => replica.reader(Beat));
    clients[1].peer.paused = true;
    game.tick(4);
    world.step();
    late = true;
    again(2);
    clients[1].peer.paused = false;
    game.tick();
    const ticks = readers.map((it) => drain(it).map(({ tick }) => tick));
    expect(ticks).toEqual([
      [1, 2, 3, 4, 33, 5, 6],
      [1, 2, 3, 33, 4, 5, 6],
    ]);
  });

  test.each([false, true])(
    "a peer keeps entities that come back, and is given no stranger (%s)",
    (isStranger) => {
      let text = "mine";
      const made = [];
      const { game, world, again } = played((world, tick) => {
        if (tick !== 3) return;
        made[0] = world.spawn(Position, Secret({ text }));
        made[1] = world.spawn(Position({ x: 1 }));
        made[2] = world.spawn(Position({ x: 900 }), Secret({ text }));
      });
      const { peer, replica } = game.join({ ...mode, radius: 10 });
      game.tick(3);
      const [own, hidden, shown] = made;
      peer.update({ entity: own });
      peer.hide(hidden);
      peer.show(shown);
      game.tick(2);
      if (isStranger) text = "theirs";
      again(1);
      game.tick();
      expect([made, world.isAlive(hidden)]).toEqual([[own, hidden, shown], true]);
      expect([peer.entity, seen(replica)]).toEqual(isStranger ? [null, []] : [own, [own, shown]]);
    },
  );

  test("a stranger with an undone entity's handle is not drawn flying in from there", () => {
    let x = 0;
    const { game, again } = played((world, tick) => tick === 2 && world.spawn(Position({ x })));
    const { replica } = game.join({ ...mode, radius: Infinity });
    game.tick(3);
    x = 100;
    again(1);
    game.tick();
    expect([3.5, 4].map((it) => replica.at(it).get(seen(replica)[0], Position.x))).toEqual([
      0, 100,
    ]);
  });
});

const Account = component("Account", ["number"], { storage: "sparse" });

test.each([
  ["a sparse value", (which) => Account({ number: which })],
  ["its parent", (which, parents) => ChildOf(parents[which])],
])("an entity that differs only in %s is a stranger", (_, difference) => {
  let [which, spawned] = [0, null];
  const { game, world, again } = played((world, tick) => {
    if (tick === 2) spawned = world.spawn(Position, difference(which, parents));
  });
  const parents = world.spawnMany(2);
  game.tick(3);
  const { peer } = game.join({ entity: spawned });
  again(1);
  expect(peer.entity).toBe(spawned);
  which = 1;
  again(1);
  expect(peer.entity).toBe(null);
});

test("an entity that one rollback has saved is itself after a second", () => {
  const Armed = tag("Armed");
  let [explodes, mine] = [true, null];
  const { game, again } = played((world, tick) => {
    if (tick === 3) mine = world.spawn(Position);
    if (tick !== 5) return;
    if (!explodes) return world.add(mine, Armed);
    world.despawn(mine);
    world.spawn();
  });
  game.tick(6);
  explodes = false;
  again(4);
  const [owner, enemy] = [game.join({ entity: mine }), game.join({ radius: Infinity })];
  enemy.peer.hide(mine);
  again(1);
  game.tick();
  expect([owner.peer.entity, enemy.replica.isAlive(mine)]).toEqual([mine, false]);
});

test("nothing is blended across a teleport that has been undone", () => {
  let jumps = true;
  const { game, world, again } = played((world, tick) => {
    if (tick !== 3 || !jumps) return;
    world.set(mage, Position.x, 1000);
    game.net.teleport(mage);
  });
  const mage = world.spawn(Position);
  const { replica } = game.join({ radius: Infinity });
  game.tick(4);
  jumps = false;
  again(1);
  game.tick();
  expect([4.5, 5].map((tick) => replica.at(tick).get(mage, Position.x))).toEqual([1000, 0]);
});
