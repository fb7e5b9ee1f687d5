// Inheritance, masks, margins, teams, statistics, tilemaps and tolerant clients, as users write them.
import {
  ChildOf,
  component,
  event,
  singleton,
  system,
  t,
  tag,
  tilemap,
  World,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { describe, expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";
import {
  drain,
  Game,
  Grid,
  Health,
  Hit,
  MODES,
  Owner,
  Position,
  randomness,
  Score,
  Secret,
  seen,
  Team,
} from "./support.js";

const Seen = component("Seen", { teams: t.u32() });
const Sight = component("Sight", { range: t.f32() });
const Chat = event("Chat", { team: t.u8(), text: t.string(16) });
const Walls = tilemap("Walls", t.u8().default(3), { width: 200, height: 200, outside: 9 });

describe.each(MODES)("%s", (_, mode) => {
  test("what has no position comes and goes with its parent, and ancestors can own it", () => {
    const components = [Position, Health, { component: Secret, to: "owner" }];
    const game = new Game({ components, interest: Grid, owner: ChildOf });
    const { world } = game;
    const [hero, rival] = [0, 50].map((x) => world.spawn(Position({ x })));
    const bag = world.spawn(Health, ChildOf(hero));
    const key = world.spawn(Health, Secret({ text: "key" }), ChildOf(bag));
    const [own, other] = [hero, rival].map((entity) => game.join({ ...mode, entity, radius: 10 }));
    game.tick();
    expect([seen(own.replica), seen(other.replica)]).toEqual([[hero, bag, key], [rival]]);
    world.set(rival, Position.x, 5);
    game.tick();
    expect(
      [own, other].map(({ replica }) => [replica.isAlive(key), replica.has(key, Secret)]),
    ).toEqual([
      [true, true],
      [true, false],
    ]);
    other.peer.hide(hero);
    game.tick();
    expect(seen(other.replica)).toEqual([rival]);
  });

  test("a mask that a kernel writes decides who sees an entity, apart from what goes to all", () => {
    const game = new Game({
      components: [Position, { component: Score, to: "all" }],
      mask: Seen.teams,
    });
    const { world } = game;
    world.addSystems(
      system({
        name: "spot",
        query: [Position, write(Seen)],
        kernel(p, it) {
          it.teams = p.x > 0 ? 0x80000000 : 0;
        },
      }),
    );
    const spy = world.spawn(Position, Seen, Score);
    const clients = [{ mask: 1 << 31 }, {}, { entity: spy }].map((it) =>
      game.join({ ...mode, ...it }),
    );
    const knowledge = () =>
      clients.map(({ replica }) => [replica.has(spy, Position), replica.has(spy, Score)]);
    game.tick();
    expect(knowledge()).toEqual([
      [false, true],
      [false, true],
      [true, true],
    ]);
    world.set(spy, Position.x, 1);
    game.tick();
    expect(knowledge()).toEqual([
      [true, true],
      [false, true],
      [true, true],
    ]);
  });

  test("a margin keeps what is in view, and brings nothing into it", () => {
    const game = new Game({ components: [Position], interest: Grid });
    const { world, net } = game;
    const [eye, walker] = [world.spawn(Position, Sight({ range: 10 })), world.spawn(Position)];
    const view = net.view({ sources: world.query(Position), radius: Sight.range, margin: 3 });
    const clients = [{ entity: eye, radius: 10, margin: 3 }, { views: [view] }].map((it) =>
      game.join({ ...mode, ...it }),
    );
    const story = [12, 10, 13, 13.5, 11, 9].map((x) => {
      world.set(walker, Position.x, x);
      game.tick();
      return clients.map(({ replica }) => Number(replica.isAlive(walker))).join("");
    });
    expect(story).toEqual(["00", "11", "11", "00", "00", "11"]);
  });

  test("a team's event reaches that team", () => {
    const game = new Game({
      components: [{ component: Chat, to: { sameAs: [Chat.team, Team.id] } }],
    });
    const entities = [Team({ id: 0 }), Team({ id: 1 }), Health].map((it) => game.world.spawn(it));
    const readers = [...entities, null].map((entity) =>
      game.join({ ...mode, entity }).replica.reader(Chat),
    );
    game.world.emit(Chat, { team: 0, text: "go" });
    game.tick();
    expect(readers.map(drain)).toEqual([[{ team: 0, text: "go" }], [], [], []]);
  });

  test.each(["each", "kernel"])(
    "events from %s go by the world as it was when they were sent",
    (body) => {
      const Paid = event("Paid", { for: t.ref() });
      const components = [
        Position,
        { component: Hit, to: { seeing: Hit.victim } },
        { component: Paid, to: { owner: Paid.for } },
      ];
      const game = new Game({ components, interest: Grid, owner: Owner.player });
      const { world } = game;
      const players = [0, 500].map((x) => world.spawn(Position({ x })));
      const readers = players
        .map((entity) => game.join({ ...mode, entity, radius: 10 }).replica)
        .map((it) => [it.reader(Hit), it.reader(Paid)]);
      const bodies = {
        each(_, { Hit, Paid, entity }) {
          Hit.emit({ victim: entity });
          Paid.emit({ for: entity });
        },
        kernel(_, { Hit, Paid, entity }) {
          Hit.emit({ victim: entity });
          Paid.emit({ for: entity });
        },
      };
      world.addSystems(
        system({ name: "strike", query: [Owner], uses: { Hit, Paid }, [body]: bodies[body] }),
        system({
          name: "steal",
          query: [write(Owner), write(Position)],
          each(owner, p, { despawn, entity }) {
            owner.player = players[1];
            if (p.y === 0) despawn(entity);
            p.x = 500;
          },
        }),
      );
      game.tick();
      for (const y of [0, 1]) world.spawn(Position({ x: 2, y }), Owner({ player: players[0] }));
      game.tick();
      expect(readers.map((both) => both.map((it) => it.count))).toEqual([
        [2, 2],
        [0, 0],
      ]);
    },
  );

  test("a tilemap travels by the cells that have changed", () => {
    const game = new Game({ components: [Walls] });
    const walls = game.world.tilemap(Walls);
    const { replica, packets, peer } = game.join(mode);
    const own = replica.tilemap(Walls);
    let changes = 0;
    walls.data.fill(1, 0, 20_000);
    game.tick(2);
    replica.on("change", Walls, () => changes++);
    walls.set(7, 150, 200);
    game.tick(2);
    expect([own.get(7.9, 150), own.get(-1, 0), own.get(199, 199), changes]).toEqual([200, 9, 3, 1]);
    expect([packets[0].length < 21_000, packets[2].length - packets[3].length < 10]).toEqual([
      true,
      true,
    ]);
    walls.data.fill(3);
    peer.resync();
    game.tick();
    expect(own.data).toEqual(walls.data);
  });

  test("a burst of events leaves room for state", () => {
    const game = new Game({ components: [Health, Hit] });
    const { replica } = game.join({ ...mode, maxBytes: 200 });
    const [entity, hits] = [game.world.spawn(Health), replica.reader(Hit)];
    game.tick(2);
    for (let damage = 0; damage < 1000; damage++) game.world.emit(Hit, { damage });
    for (let now = 0; now < 40; now++) {
      game.world.set(entity, Health.now, now);
      game.tick();
      expect(replica.get(entity, Health.now)).toBe(now);
    }
    expect(hits.count).toBe(1000);
  });
});

test("statistics count packets, bytes by definition, and entities", () => {
  const game = new Game({ components: [Position, Secret, Hit] });
  const { world, net } = game;
  world.spawnMany(50, Secret({ text: "x".repeat(19) }));
  const [free, capped] = [game.join(), game.join({ maxBytes: 400 })];
  game.tick();
  const bytes = free.packets[0].length;
  const components = { Position: 0, Secret: 1000, Hit: 0 };
  expect(free.peer.stats()).toEqual({ packets: 1, bytes, components, inView: 50, waiting: 0 });
  const { entityCount } = capped.replica;
  expect(capped.peer.stats()).toMatchObject({ inView: 50, waiting: 50 - entityCount });
  free.peer.close();
  expect(free.peer.stats().bytes).toBe(bytes);
  expect(net.stats()).toEqual({
    packets: 2,
    bytes: bytes + capped.packets[0].length,
    components: { ...components, Secret: 1000 + 20 * entityCount },
  });
});

test("a tolerant replica passes over what only one side has", () => {
  const newer = { old: t.i16(), added: t.array(t.string(4), 2), more: t.f64(), name: t.string(4) };
  const older = {
    gone: t.enum(["a", "b"]).default("b"),
    name: t.string(4),
    old: t.i16(),
    list: t.tuple(t.u8().default(2), 2),
  };
  const define = (fields) => [
    component("Unit", fields),
    singleton("Rules", fields),
    event("Ping", fields),
  ];
  const [[Unit, Rules, Ping], own] = [define(newer), define(older)];
  const game = new Game({
    components: [Walls, Position, Unit, ChildOf, Rules, Hit, Ping, tag("New")],
  });
  const { world } = game;
  const { packets } = game.join();
  const replica = new Replica(own, { unknown: "skip" });
  const pings = replica.reader(own[2]);
  const entity = world.spawn(Position, Unit, ChildOf(world.spawn(Position)));
  for (const old of [-5, 6, 17]) {
    const values = { old, added: [`${old}`], more: old / 3, name: `n${old}` };
    world.tilemap(Walls).set(0, 0, 20 + old);
    world.add(entity, Unit(values), Position({ x: old }));
    world.set(Rules, values);
    world.emit(Hit);
    world.emit(Ping, values);
    game.tick();
    replica.apply(packets.at(-1));
    const expected = { gone: "b", name: values.name, old, list: [2, 2] };
    expect([replica.get(entity, own[0]), replica.get(own[1]), ...drain(pings)]).toEqual([
      expected,
      expected,
      expected,
    ]);
  }
  refusal(() => new Replica(own).apply(packets[0]), "REPLICA_MISMATCH");
  const retyped = new Replica([component("Unit", { old: t.u16() })], { unknown: "skip" });
  refusal(() => retyped.apply(packets[0]), "REPLICA_MISMATCH", /Unit\.old is of another type/);
});

test("options that cannot work are refused", () => {
  const world = new World();
  const make = (options) => () => new Replicator(world, { components: [Position], ...options });
  const net = make({ interest: Grid })();
  const toTeam = (sameAs) => make({ components: [{ component: Chat, to: { sameAs } }] });
  for (const [call, message] of [
    [make({ mask: Sight.range }), /integer field/],
    [make({ owner: Health }), /or ChildOf/],
    [toTeam(Team.id), /\[Chat.team, Player.team\]/],
    [toTeam([Chat.team, Owner.player]), /one type/],
    [() => net.connect({ mask: 1 }), /give the replicator a mask/],
    [() => net.connect({ margin: -1 }), /margin/],
    [() => net.view({ sources: world.query(), radius: Owner.player }), /field of numbers/],
    [() => new Replica([], { unknown: true }), /"skip"/],
  ])
    refusal(call, "INVALID_ARGUMENT", message);
});

test.each([1, 60])(
  "%i peers in a crowd each see what a search finds, as all, few or none move",
  (count) => {
    const random = randomness(count);
    const game = new Game({ components: [Position], interest: Grid });
    const { world } = game;
    const place = () => Position({ x: random.below(200), y: random.below(200) });
    const crowd = Array.from({ length: 900 }, () => world.spawn(place()));
    const clients = crowd.slice(0, count).map((entity) => game.join({ entity, radius: 50 }));
    for (const movers of [900, 900, 0, 3, 3, 0, 0, 40, 900, 3]) {
      for (let moved = 0; moved < movers; moved++) world.add(random.pick(crowd), place());
      game.tick();
      for (const { peer, replica } of clients) {
        const { x, y } = world.get(peer.entity, Position);
        expect(seen(replica)).toEqual([...world.spatial(Grid).within(x, y, 50).sort()]);
      }
    }
  },
);

test("a margin keeps nothing that a mask has kept from the peer", () => {
  const Cloak = component("Cloak", { teams: t.u8() });
  const world = new World();
  const net = new Replicator(world, { components: [Position], interest: Grid, mask: Cloak.teams });
  net.connect({ entity: world.spawn(Position), radius: 50, margin: 20, mask: 1 });
  const [replica, spy] = [new Replica([Position]), world.spawn(Position, Cloak({ teams: 2 }))];
  const shown = [
    [40, 2],
    [65, 2],
    [65, 3],
    [40, 3],
    [65, 3],
  ].map(([x, teams]) => {
    world.set(spy, Position.x, x);
    world.set(spy, Cloak.teams, teams);
    net.encode((_, bytes) => replica.apply(bytes));
    return replica.isAlive(spy);
  });
  expect(shown).toEqual([false, false, false, true, true]);
  refusal(() => new Replicator(world, { components: [], mask: Cloak.team }), "INVALID_ARGUMENT");
});

test("a team's event goes to those who were in the team when it was emitted", () => {
  const [Side, Call] = [component("Side", ["id"]), event("Call", ["side", "word"])];
  const components = [{ component: Call, to: { sameAs: [Call.side, Side.id] } }];
  const world = new World();
  const [net, replica] = [new Replicator(world, { components }), new Replica(components)];
  const [player, calls] = [world.spawn(Side({ id: 1 })), replica.reader(Call)];
  net.connect({ entity: player });
  const callBoth = (word) => [1, 2].map((side) => world.emit(Call, { side, word }));
  callBoth(10);
  world.set(player, Side.id, 2);
  callBoth(20);
  world.despawn(player);
  callBoth(30);
  net.encode((_, bytes) => replica.apply(bytes));
  expect(drain(calls)).toEqual([
    { side: 1, word: 10 },
    { side: 2, word: 20 },
  ]);
});

test.each([
  ["dies", 1, (world, shot) => world.despawn(shot), 1],
  ["flies off", 1, (world, shot) => world.set(shot, Position.x, 500), 1],
  ["flies in", 500, (world, shot) => world.set(shot, Position.x, 1), 0],
])(
  "an event about what an iteration spawns goes by its birth, if it then %s",
  (_, x, fate, heard) => {
    const Fired = event("Fired", { shot: t.ref() });
    const components = [Position, { component: Fired, to: { seeing: Fired.shot } }];
    const world = new World();
    const net = new Replicator(world, { components, interest: Grid });
    const replica = new Replica(components);
    const shots = replica.reader(Fired);
    net.connect({ entity: world.spawn(Position), radius: 10 });
    let shot;
    world.query(Position).each(() => {
      shot = world.spawn(Position({ x }));
      world.emit(Fired, { shot });
    });
    fate(world, shot);
    net.encode((_, bytes) => replica.apply(bytes));
    expect(shots.count).toBe(heard);
  },
);
