import { component, not, spatialIndex, t, tag } from "colonnade";
import { afterEach, describe, expect, test, vi } from "vitest";
import {
  Burning,
  drain,
  Game,
  Grid,
  Health,
  Hit,
  listen,
  MODES,
  Owes,
  Owner,
  Position,
  randomness,
  Score,
  Secret,
  seen,
  Team,
} from "./support.js";

afterEach(() => vi.restoreAllMocks());

const Orders = component("Orders", { code: t.u32() });
const Cloaked = tag("Cloaked");
const OPTIONS = {
  components: [
    Position,
    Health,
    Burning,
    { component: Secret, to: "owner" },
    { component: Owes, to: "owner" },
    { component: Cloaked, to: "owner" },
    { component: Orders, to: { sameAs: Team.id } },
    { component: Score, to: "all" },
    { component: Hit, to: { seeing: Hit.victim } },
  ],
  owner: Owner.player,
  interest: Grid,
};

test.each([
  { reliable: true },
  { reliable: false },
  { reliable: true, maxBytes: 64 },
  { reliable: false, maxBytes: 160 },
])("worlds that differ only in what is hidden give a peer the same bytes, with %o", (mode) => {
  vi.spyOn(crypto, "getRandomValues").mockImplementation((array) => array.fill(7));
  function bytesFor(hiddenSeed) {
    const [open, hidden] = [randomness(0), randomness(hiddenSeed)];
    const game = new Game(OPTIONS);
    const { world, net } = game;
    const me = world.spawn(Position, Team({ id: 1 }));
    const near = world.spawnMany(20, Position({ x: 5 }), Health, Team({ id: 2 }));
    const far = world.spawnMany(20, Position({ x: 500 }), Score);
    const spies = world.spawnMany(5, Position({ x: 5 }), Score);
    // It may see all that the other may not, and is served first.
    game.join({ ...mode, entity: near[0], radius: 999 });
    const client = game.join({ ...mode, entity: me, radius: 20 });
    for (const spy of spies) client.peer.hide(spy);
    const toggle = (entity, what) => world[hidden.chance(0.5) ? "add" : "remove"](entity, what);
    for (let tick = 0; tick < 80; tick++) {
      for (let i = 0; i < 8; i++) {
        world.set(open.pick(near), Position.y, open.below(10));
        world.set(open.pick(far), Score.points, open.below(10));
        const [rival, distant] = [hidden.pick(near), hidden.pick(hidden.pick([far, spies]))];
        world.add(rival, Secret({ text: `${hidden.next()}` }), Orders({ code: hidden.below(9) }));
        world.add(rival, Owner({ player: hidden.pick(near) }), Owes(hidden.pick(near)));
        toggle(rival, Cloaked);
        toggle(distant, Burning);
        world.set(distant, Position.x, 100 + hidden.below(900));
        world.set(hidden.pick(spies), Score.points, hidden.below(9));
        world.emit(Hit, { victim: distant });
        net.teleport(distant);
      }
      client.peer.paused = open.chance(0.2);
      world.step();
      if (mode.reliable || open.chance(0.6)) game.send();
      else game.encode();
    }
    expect(seen(client.replica).length).toBe(41);
    return Buffer.concat(client.packets).toString("hex");
  }
  expect(bytesFor(1)).toBe(bytesFor(2));
});

describe.each(MODES)("%s", (_, mode) => {
  test("private components follow their owner and their team", () => {
    const game = new Game(OPTIONS);
    const { world } = game;
    const players = [1, 1, 2].map((id) => world.spawn(Position, Team({ id }), Secret));
    const clients = players.map((entity) => game.join({ ...mode, entity, radius: 9 }));
    const unit = world.spawn(
      Position,
      Secret,
      Orders,
      Owner({ player: players[0] }),
      Team({ id: 1 }),
    );
    const having = (entity, what) => clients.map(({ replica }) => replica.has(entity, what));
    game.tick();
    expect(having(unit, Secret)).toEqual([true, false, false]);
    expect(having(unit, Orders)).toEqual([true, true, false]);
    expect(having(players[1], Secret)).toEqual([false, true, false]);
    world.add(unit, Owner({ player: players[2] }), Team({ id: 2 }));
    game.tick();
    expect([having(unit, Secret), having(unit, Orders)]).toEqual(
      Array(2).fill([false, false, true]),
    );
    world.remove(unit, Team, Position);
    world.remove(players[0], Team);
    game.tick();
    expect(clients.map(({ replica }) => replica.isAlive(unit))).toEqual([false, false, true]);
  });

  test("a ref or a pair shows its target only while that is in view", () => {
    const game = new Game({ components: [Position, Owner, Owes] });
    const target = game.world.spawn(Position);
    const source = game.world.spawn(Owner({ player: target }), Owes(target));
    const { peer, replica } = game.join(mode);
    const read = () => [
      replica.get(source, Owner.player),
      replica.target(source, Owes),
      [...replica.sources(target, Owes)],
    ];
    peer.hide(target);
    game.tick();
    expect(read()).toEqual([null, null, []]);
    const log = listen(replica);
    peer.reset(target);
    game.tick();
    expect(read()).toEqual([target, target, [source]]);
    expect(log).toContainEqual(["change", source, "Owner"]);
    expect(log).toContainEqual(["add", source, "Owes"]);
  });

  test("radius, views and overrides decide what is in view", () => {
    const Solid = spatialIndex("Solid", {
      position: Position,
      cellSize: 4,
      filter: [not(Cloaked)],
    });
    const game = new Game({ components: [Position, Health], interest: Solid });
    const { world, net } = game;
    const [me, edge, past, tower, beside] = [0, 10, 10.5, 100, 103].map((x) =>
      world.spawn(Position({ x })),
    );
    const placeless = world.spawn(Health);
    const cloaked = world.spawn(Position, Cloaked);
    world.spawn(Position({ x: NaN }));
    world.disable(world.spawn(Health));
    world.add(tower, Team);
    const { peer, replica } = game.join({ ...mode, entity: me, radius: 10 });
    const after = (change) => {
      change();
      game.tick();
      return seen(replica);
    };
    expect(after(() => {})).toEqual([me, edge, placeless]);
    const views = [net.view({ sources: world.query(Team), radius: 3 })];
    expect(after(() => peer.update({ views, radius: 1 }))).toEqual([me, tower, beside, placeless]);
    expect(after(() => world.remove(tower, Team))).toEqual([me, placeless]);
    expect(after(() => peer.show(cloaked))).toEqual([me, placeless, cloaked]);
    expect(after(() => world.despawn(me))).toEqual([placeless, cloaked]);
    peer.reset(cloaked);
    peer.hide(placeless);
    const everything = [edge, past, tower, beside];
    expect(after(() => peer.update({ entity: null, radius: Infinity }))).toEqual(everything);
  });

  test("a position in three dimensions counts its height", () => {
    const Place = component("Place", ["x", "y", "z"], { storage: "sparse" });
    const interest = spatialIndex("Air", { position: Place, cellSize: 4 });
    const game = new Game({ components: [Place], interest });
    const [me, above] = [50, 54, 56, 0].map((z) => game.world.spawn(Place({ z })));
    const { replica } = game.join({ ...mode, entity: me, radius: 5 });
    game.tick();
    expect(seen(replica)).toEqual([me, above]);
  });
});

test("an entity that leaves the view and dies before the client has heard has only left", () => {
  const game = new Game({ components: [Health] });
  const entity = game.world.spawn(Health);
  const { peer, replica } = game.join({ reliable: false });
  game.tick();
  const log = listen(replica, []);
  peer.hide(entity);
  game.encode();
  game.world.despawn(entity);
  game.tick();
  expect(log).toEqual([["left", entity]]);
});

describe.each(MODES)("a removal that waits tells only of a death in view, %s", (_, mode) => {
  function watch(count, options) {
    const game = new Game({ components: [Position], interest: Grid });
    const all = [...game.world.spawnMany(count, Position)];
    const client = game.join({ ...mode, entity: game.world.spawn(Position), radius: 5 });
    game.tick();
    client.peer.update(options);
    return { game, world: game.world, peer: client.peer, all, log: listen(client.replica, []) };
  }

  test("during a pause", () => {
    const { game, world, peer, all, log } = watch(5, {});
    const [stays, hidden, strays, returns, justHidden] = all;
    peer.paused = true;
    peer.hide(hidden);
    for (const entity of [strays, returns]) world.set(entity, Position.x, 99);
    game.tick();
    world.set(returns, Position.x, 0);
    game.tick();
    peer.hide(justHidden);
    world.despawnMany(all);
    game.tick();
    peer.paused = false;
    game.tick();
    expect(log).toEqual(
      all.map((it) => [it === stays || it === returns ? "despawned" : "left", it]),
    );
  });

  test("under a budget", () => {
    const { game, world, all, log } = watch(400, { maxBytes: 64 });
    world.addMany(all, Position({ x: 99 }));
    game.tick();
    expect(log.length).toBeLessThan(all.length / 2);
    world.despawnMany(all);
    game.tick(40);
    expect(log.map(([reason]) => reason)).toEqual(all.map(() => "left"));
  });
});

test.each(["table", "sparse"])(
  "a dead entity's event goes to its last owner, in %s storage",
  (storage) => {
    const Holder = component("Holder", { since: t.u8(), player: t.ref() }, { storage });
    const components = [Health, { component: Hit, to: { owner: Hit.victim } }];
    const game = new Game({ components, owner: Holder.player });
    const { world } = game;
    const [former, last] = world.spawnMany(2, Health);
    const readers = [former, last].map((entity) => game.join({ entity }).replica.reader(Hit));
    const [traded, dropped, freed] = world.spawnMany(3, Health, Holder({ player: former }));
    game.tick();
    world.set(traded, Holder.player, last);
    world.set(dropped, Holder.player, null);
    world.remove(freed, Holder);
    const brief = world.spawn(Holder({ player: last }));
    for (const [damage, victim] of [traded, dropped, brief, freed].entries()) {
      world.emit(Hit, { victim, damage });
      world.despawn(victim);
      world.step();
    }
    game.tick();
    expect(readers.map((reader) => drain(reader).map((hit) => hit.damage))).toEqual([[], [0, 2]]);
  },
);
