// What a rollback leaves alone, and who hears of what it does not.
import {
  added,
  ChildOf,
  changed,
  component,
  event,
  history,
  objectComponent,
  reader,
  relation,
  removed,
  system,
  t,
  tag,
  World,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Health, Position, refusal, sorted } from "../../support/fixtures.js";
import { randomFrom } from "./game.js";

const Socket = objectComponent("Socket", (name) => ({ name }), { transient: true });
const Selected = component("Selected", { by: t.ref(), at: t.u8() }, { transient: true });
const Bang = event("Bang", { tick: t.u32(), size: t.u8() });

const steps = (world, count) => Array.from({ length: count }, () => world.step());
const inTick = (tick, run) =>
  system({ name: `in ${tick}`, run: (it) => it.tick === tick && run(it.world) });

function room(...systems) {
  const world = new World();
  world.addSystems(...systems);
  return { world, player: world.spawn(Health), past: history(world, { ticks: 20 }) };
}

describe("transient components", () => {
  test("stay on those who live through it, as they are now", () => {
    const { world, player, past } = room();
    steps(world, 3);
    const newcomer = world.spawn(Socket("new"), Selected);
    world.add(player, Socket("old"), Selected({ by: newcomer, at: 7 }));
    const [socket, closed] = [world.get(player, Socket), []];
    world.on("remove", Socket, (entity) => closed.push(world.get(entity, Socket).name));
    world.on("add", Socket, () => closed.push("added"));
    const gone = world.reader(removed(Socket));
    past.rollback(1);

    expect(world.get(player, Socket)).toBe(socket);
    expect(closed).toEqual(["new"]);
    gone.each(({ name }) => closed.push(name));
    expect(closed).toEqual(["new", "new"]);
    expect(world.spawn()).toBe(newcomer);
    expect([world.has(newcomer, Socket), world.has(newcomer, Selected)]).toEqual([false, false]);
    expect(world.get(player, Selected)).toEqual({ by: null, at: 7 });
  });

  test("all go in a restore, which their observers hear and cannot alter", () => {
    const { world, player } = room();
    const [bytes, hash, heard] = [world.snapshot(), world.hash(), []];
    world.add(player, Socket("a"));
    world.on("remove", Socket, (entity) => {
      heard.push("socket");
      world.spawn(Position);
      world.commands.despawn(entity);
      world.add(entity, Selected);
    });
    world.on("exit", world.query(Selected), () => heard.push("selected"));
    world.on("restore", () => heard.push("restore"));
    world.restore(bytes);
    expect(heard).toEqual(["socket", "restore"]);
    expect([world.hash(), world.commands.pending, world.components(player)]).toEqual([
      hash,
      0,
      [Health],
    ]);
  });

  test("an observer that throws, or never lets go, does not stop the restore", () => {
    const { world, player } = room();
    const bytes = world.snapshot();
    world.add(player, Socket("a"), Position);
    world.on("remove", Socket, (entity) => {
      world.add(entity, Socket("again"));
      throw new Error("a bug");
    });
    refusal(() => world.restore(bytes), "OBSERVER_FAILED", /a bug/);
    expect(world.components(player)).toEqual([Health]);
  });

  test("a restore that is refused tells nobody, and takes nothing", () => {
    const large = new World();
    large.spawnMany(10_000, Position);
    const world = new World({ maxBytes: 20_000 });
    const player = world.spawn(Position, Socket("a"));
    let heard = 0;
    world.on("remove", Socket, () => heard++);
    world.on("despawn", player, () => heard++);
    refusal(() => world.restore(large.snapshot()), "MEMORY_LIMIT");
    expect([heard, world.has(player, Socket)]).toEqual([0, true]);
  });
});

describe("observers of one entity", () => {
  test("stay with one that lives through it, and hear the end of one that does not", () => {
    const { world, player, past } = room();
    steps(world, 2);
    const [newcomer, heard] = [world.spawn(Health({ now: 4 })), []];
    for (const [name, entity] of Object.entries({ player, newcomer })) {
      world.on("despawn", entity, () => heard.push(`${name} ends`));
      world.on("remove", Health, () => heard.push(world.get(entity, Health.now)), { entity });
    }
    world.on("remove", Health, () => heard.push("any"));
    past.rollback(1);
    expect(heard.splice(0)).toEqual(["newcomer ends", 4]);
    world.despawn(world.spawn(Health));
    world.despawn(player);
    expect(heard).toEqual(["any", "player ends", 100, "any"]);
  });

  test("a restore keeps them only if the snapshot is of this world's own past", () => {
    const [{ world, player }, other] = [room(), room()];
    const [own, heard] = [world.snapshot(), []];
    world.on("despawn", player, () => heard.push("ends"));
    world.step();
    world.restore(Buffer.from(own));
    expect(heard).toEqual([]);
    other.world.step();
    world.restore(other.world.snapshot());
    expect([heard, world.isAlive(player)]).toEqual([["ends"], true]);
    world.despawn(player);
    expect(heard).toEqual(["ends"]);
  });

  test("ticks that run again end alike, whether they made, stopped or ended one", () => {
    let stop;
    const loot = (world) => () => world.spawn(Position);
    const { world, player, past } = room(
      inTick(2, (world) => world.on("despawn", player, loot(world))),
      inTick(3, (world) => world.add(player, Position)),
      inTick(4, () => stop()),
      inTick(5, (world) => world.despawn(player)),
    );
    world.on("despawn", player, loot(world));
    stop = world.on("add", Position, loot(world), { entity: player });
    steps(world, 7);
    const hash = world.hash();
    expect(world.query(Position).count).toBe(3);
    for (const tick of [6, 5, 4, 3, 2, 0]) {
      past.rollback(tick);
      steps(world, 7 - tick);
      expect(world.hash()).toBe(hash);
    }
  });

  test("one that its user has stopped does not come back with its entity", () => {
    const { world, player, past } = room(inTick(1, (world) => world.despawn(player)));
    let calls = 0;
    const stop = world.on("despawn", player, () => calls++);
    steps(world, 2);
    stop();
    past.rollback(0);
    steps(world, 2);
    expect(calls).toBe(1);
  });

  test("one of a pair comes back with its target", () => {
    const { world, player, past } = room();
    let calls = 0;
    world.on("add", ChildOf(player), () => calls++);
    world.on("enter", world.query(ChildOf(player)), () => calls++);
    world.despawn(player);
    world.step();
    past.rollback(0);
    world.spawn(ChildOf(player));
    expect(calls).toBe(2);
  });
});

describe("events", () => {
  /** Readers of every kind, each of which reads only when it is asked to. */
  function listeners(world) {
    const heard = { outside: [], update: [], manual: [], guest: [] };
    const into = (name) => (bang) => heard[name].push(`${bang.tick}:${bang.size}`);
    let readsInFrames = false;
    const reading = (name, options) =>
      system({
        name,
        ...options,
        uses: { bangs: reader(Bang) },
        run: (it) => it.bangs.each(into(name)),
      });
    const [outside, guest] = [world.reader(Bang), reading("guest")];
    world.schedule.addPhase("send");
    world.addSystems(
      reading("update", { phase: "update", runIf: () => readsInFrames }),
      reading("manual", { phase: "send" }),
    );
    world.runSystem(guest);
    const read = () => {
      outside.each(into("outside"));
      world.schedule.runPhase("send");
      world.runSystem(guest);
      readsInFrames = true;
      world.update(0);
      readsInFrames = false;
    };
    return { heard, read, outside };
  }

  const all = (list) => ({ outside: list, update: list, manual: list, guest: list });

  test.each([0, 1, 2, 3, 4])("each is read once, whatever is rolled back when (%i)", (seed) => {
    const random = randomFrom(seed);
    const fire = system({
      name: "fire",
      uses: { Bang },
      run({ tick, Bang }) {
        for (let count = tick % 4; count > 0; count--) Bang.emit({ tick, size: count >> 1 });
      },
    });
    const { world, past } = room(fire);
    const { heard, read } = listeners(world);
    while (world.tick < 60) {
      world.step();
      if (random(3) === 0) read();
      if (random(8) === 0) past.rollback(Math.max(past.oldest, world.tick - random(7)));
    }
    read();
    const wanted = Array.from({ length: 60 }, (_, tick) =>
      [1, 1, 0].slice(3 - (tick % 4)).map((size) => `${tick}:${size}`),
    );
    expect(heard).toEqual(all(wanted.flat()));
  });

  test("one that was undone before it was read is not, and a new one in its tick is", () => {
    let size = 1;
    const { world, past } = room(
      system({ name: "fire", run: ({ world, tick }) => world.emit(Bang, { tick, size }) }),
    );
    const { heard, read, outside } = listeners(world);
    steps(world, 2);
    read();
    steps(world, 2);
    past.rollback(1);
    size = 2;
    steps(world, 2);
    expect(outside.count).toBe(2);
    read();
    expect(heard).toEqual(all(["0:1", "1:1", "1:2", "2:2"]));
  });

  test("a reader that rolls back while it reads keeps its place", () => {
    const { world, past } = room(
      system({ name: "fire", run: ({ world, tick }) => world.emit(Bang, { tick }) }),
    );
    const [bangs, heard] = [world.reader(Bang), []];
    steps(world, 5);
    bangs.each(({ tick }) => heard.push(tick) === 1 && past.rollback(3));
    steps(world, 2);
    bangs.each(({ tick }) => heard.push(tick));
    expect(heard).toEqual([0, 1, 2, 3, 4]);
  });

  test("a phase that a tick runs is part of that tick, and reads its events again", () => {
    const world = new World();
    const player = world.spawn(Health);
    world.schedule.addPhase("substep");
    world.addSystems(
      system({
        name: "fire",
        run({ world }) {
          world.schedule.runPhase("substep");
          world.emit(Bang);
        },
      }),
      system({
        name: "hurt",
        phase: "substep",
        uses: { bangs: reader(Bang) },
        run: ({ bangs }) =>
          bangs.each(() => world.set(player, Health.now, world.get(player, Health.now) - 1)),
      }),
    );
    const past = history(world, { ticks: 9 });
    steps(world, 6);
    past.rollback(2);
    steps(world, 4);
    expect(world.get(player, Health.now)).toBe(95);
  });
});

describe("readers of changes outside the simulation", () => {
  const drain = (it) => {
    const seen = [];
    it.each((...given) => seen.push(given.at(-1)));
    return sorted(seen);
  };

  test("see what a rollback has changed, and nothing else", () => {
    const world = new World();
    const [still, moved, killed, stripped] = world.spawnMany(4, Position);
    const readers = [added(Position), changed(Position), removed(Position)].map((it) =>
      world.reader(it),
    );
    const past = history(world, { ticks: 5 });
    world.set(moved, Position.x, 1);
    world.remove(stripped, Position);
    const born = world.spawn(Position({ x: 9 }));
    world.despawn(killed);
    world.step();
    readers.forEach(drain);
    past.rollback(0);
    expect([drain(readers[0]), drain(readers[1])]).toEqual([
      [killed, stripped],
      [moved, killed, stripped],
    ]);
    const lost = [];
    readers[2].each(({ x }, entity) => lost.push([entity, x]));
    expect([lost, world.isAlive(still)]).toEqual([[[born, 9]], true]);
  });

  test.each([0, 1, 2])("keep a copy of the world right through any rollbacks (%i)", (seed) => {
    const Owes = relation("Owes", { fields: ["gold"], exclusive: true });
    const Mark = component("Mark", ["size"], { storage: "sparse" });
    const Bag = objectComponent("Bag", (size) => ({ size }), {
      save: (it) => it,
      load: (it) => it,
    });
    const [random, Idle] = [randomFrom(seed), tag("Idle")];
    const { world, past } = room();
    const values = (entity, definition) =>
      definition === Owes
        ? world.get(entity, Owes(world.target(entity, Owes)))
        : { ...world.get(entity, definition) };
    const copies = [Position, Mark, Owes, Bag].map((definition) => {
      const [copy, gone, there] = [
        new Map(),
        world.reader(removed(definition)),
        world.reader(changed(definition)),
      ];
      const update = () => {
        gone.each((last, entity) => {
          expect(last).toBeDefined();
          copy.delete(entity);
        });
        there.each((entity) => copy.set(entity, values(entity, definition)));
      };
      return { definition, copy, update };
    });
    for (let turn = 0; turn < 300; turn++) {
      const entities = [...world.query().includeDisabled()];
      const [a, b, size] = [
        entities[random(entities.length)],
        entities[random(entities.length)],
        random(3),
      ];
      const actions = [
        () => world.spawn(Position({ x: size })),
        () => world.spawn(Bag(size)),
        () => world.add(a, [Position({ y: size }), Mark({ size }), Idle, Bag(size)][random(4)]),
        () => world.add(a, Owes(b, { gold: size })),
        () => world.remove(a, [Position, Mark, Owes, Bag][random(4)]),
        () => entities.length > 3 && world.despawn(a),
        () => world.step(),
        () => past.rollback(Math.max(past.oldest, world.tick - random(3))),
      ];
      actions[random(actions.length)]();
      if (random(4) > 0) continue;
      for (const { definition, copy, update } of copies) {
        update();
        const holders = [...world.query(definition)];
        expect(copy).toEqual(new Map(holders.map((it) => [it, values(it, definition)])));
      }
    }
  });
});
