import { runInNewContext } from "node:vm";
import {
  ANY,
  added,
  ChildOf,
  changed,
  component,
  diff,
  event,
  objectComponent,
  reader,
  relation,
  removed,
  resource,
  singleton,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { runModule } from "../../support/child.js";
import { Frozen, Health, Position, refusal, Velocity } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";

const Score = singleton("Score", { points: t.u32().default(7) });
const Hit = event("Hit", { damage: t.u8() });

function copyOf(world, ...definitions) {
  const copy = new World();
  copy.register(...world.definitions().reverse(), ...definitions);
  copy.restore(world.snapshot());
  checkInvariants(copy);
  return copy;
}

test("a restored world gives out the handles that the first would", () => {
  const world = new World();
  const all = world.spawnMany(40, Position);
  for (const at of [7, 3, 30]) world.despawn(all[at]);
  const copy = copyOf(world);
  expect(copy.spawnMany(5, Health)).toEqual(world.spawnMany(5, Health));
  expect(copy.spawn()).toBe(world.spawn());
  expect(copy.hash()).toBe(world.hash());
});

test("a restore gives exactly the snapshot's state, and twice equals once", () => {
  const world = new World();
  const [kept, lost] = world.spawnMany(2, Position({ x: 1 }), Health({ now: 5 }));
  const [bytes, hash] = [world.snapshot(), world.hash()];
  const later = world.spawnMany(500, Velocity, ChildOf(kept));
  world.add(kept, Velocity({ x: 9 }), Frozen);
  world.remove(kept, Health);
  world.despawn(lost);
  world.set(Score.points, 1);
  world.step();
  for (const _ of [1, 2]) {
    world.restore(bytes);
    checkInvariants(world);
    expect([world.hash(), world.tick, world.entityCount]).toEqual([hash, 0, 2]);
    expect(world.components(kept)).toEqual([Health, Position]);
    expect([world.isAlive(lost), later.some((it) => world.isAlive(it))]).toEqual([true, false]);
    expect([world.get(Score.points), world.sources(kept, ChildOf).length]).toEqual([7, 0]);
  }
  world.add(kept, Velocity);
  expect(world.get(kept, Velocity)).toEqual({ x: 0, y: 0 });
});

test("a snapshot holds live data only, whatever the world has been through", () => {
  const [tidy, worn] = [new World(), new World({ capacity: 5000 })];
  worn.register(Velocity, Frozen, Hit, Health);
  for (const world of [tidy, worn]) world.spawn(Position({ x: 2 }));
  const [entity] = worn.query(Position);
  worn.add(entity, Velocity({ x: 3 }), Frozen);
  worn.remove(entity, Velocity, Frozen);
  expect(worn.snapshot()).toEqual(tidy.snapshot());
  expect(tidy.snapshot().buffer.byteLength).toBe(tidy.snapshot().length);
});

test("all NaNs are one value and so is every true, but 0 and -0 are two", () => {
  const Raw = component("Raw", { single: t.f32(), double: t.f64(), on: t.bool() });
  const withBits = (single, high, on) => {
    const world = new World();
    world.spawn(Raw);
    world.query(write(Raw)).chunks((raw) => {
      new Uint32Array(raw.single.buffer, raw.single.byteOffset)[0] = single;
      new Uint32Array(raw.double.buffer, raw.double.byteOffset)[1] = high;
      raw.on[0] = on;
    });
    return [world.hash(), world.snapshot()];
  };
  expect(withBits(0xffc00001, 0xfff80005, 200)).toEqual(withBits(0x7fc00000, 0x7ff80000, 1));
  expect(withBits(0x80000000, 0, 0)[0]).not.toBe(withBits(0, 0, 0)[0]);
});

test("the hash covers each part of the state", () => {
  const Likes = relation("Likes");
  const listen = system({ name: "listen", uses: { hits: reader(Hit) }, run() {} });
  const changes = [
    () => {},
    (world, a) => world.set(a, Position.x, 1),
    (world, a) => world.add(a, Frozen),
    (world, a) => world.disable(a),
    (world, a) => [world.add(a, Frozen), world.remove(a, Frozen)],
    (world, a, b) => world.add(a, Likes(a), Likes(b)),
    (world, a, b) => world.add(a, Likes(b), Likes(a)),
    (world) => world.despawn(world.spawn()),
    (world) => world.set(Score.points, 8),
    (world) => world.emit(Hit),
    (world) => world.random(),
    (world) => world.step(),
  ];
  const hashes = [...changes, changes[0]].map((change, at) => {
    const world = new World({ seed: Number(at === changes.length) });
    world.addSystems(listen);
    change(world, ...world.spawnMany(2, Position));
    return world.hash();
  });
  expect(new Set(hashes).size).toBe(hashes.length);
  expect(hashes.every((hash) => hash >= 0n && hash < 2n ** 64n)).toBe(true);
});

test("bytes are taken at any offset, from any realm, and from shared memory", () => {
  const world = new World();
  const entity = world.spawn(component("Wide", ["x"])({ x: 0.1 }), ChildOf(world.spawn()));
  const bytes = world.snapshot();
  const forms = [
    Buffer.concat([Buffer.alloc(3), bytes, Buffer.alloc(2)]).subarray(3, -2),
    runInNewContext("new Uint8Array(bytes)", { bytes }),
    Object.assign(new Uint8Array(new SharedArrayBuffer(bytes.length + 1), 1), bytes),
    bytes.buffer,
  ];
  for (const form of forms) {
    world.despawn(entity);
    world.restore(form);
    expect(diff(form, world.snapshot())).toBe(null);
  }
  refusal(
    () => world.restore(Buffer.from(bytes).toString("latin1")),
    "INVALID_ARGUMENT",
    /Uint8Array/,
  );
  refusal(() => world.restore(JSON.parse(JSON.stringify(bytes))), "INVALID_ARGUMENT", /Uint8Array/);
});

test("only observers of restore hear of what it does to the simulation's state", () => {
  const world = new World();
  const entity = world.spawn(Position({ x: 1 }));
  const bytes = world.snapshot();
  const later = world.spawn(Health);
  world.set(entity, Position.x, 2);
  const heard = [];
  for (const name of ["add", "remove", "change"]) world.on(name, ANY, () => heard.push(name));
  world.on("exit", world.query(Health), () => heard.push("exit"));
  world.on("despawn", entity, () => heard.push("despawn"));
  const stop = world.on("restore", () => heard.push(world.isAlive(later)));
  const [accessor, cursor, score] = [
    world.accessor(entity, Position),
    world.cursor(Position),
    world.singleton(Score),
  ];
  world.restore(bytes);
  world.flush();
  expect(heard).toEqual([false]);
  refusal(() => accessor.x, "STALE_ACCESSOR", /restore/);
  expect([cursor.at(entity).x, score.points]).toEqual([1, 7]);
  stop();
  world.restore(bytes);
  world.despawn(entity);
  expect(heard).toEqual([false, "remove", "despawn"]);
});

test("transient components go, resources stay, and readers outside systems start anew", () => {
  const [Seen, Socket] = [
    tag("Seen", { transient: true }),
    objectComponent("Socket", () => ({}), { transient: true }),
  ];
  const Config = resource("Config");
  const world = new World();
  const [news, hits, losses] = [
    world.reader(added(Position)),
    world.reader(Hit),
    world.reader(removed(Position)),
  ];
  const entity = world.spawn(Position);
  world.despawn(world.spawn(Position));
  const hash = world.hash();
  world.add(entity, Seen, Socket);
  world.setResource(Config, 5);
  world.emit(Hit);
  news.each(() => {});
  expect(world.hash()).toBe(hash);
  world.restore(world.snapshot());
  expect([world.components(entity), world.resource(Config)]).toEqual([[Position], 5]);
  expect([news.count, hits.count, losses.count]).toEqual([1, 0, 0]);
});

test("a write that has not been compared yet can still be taken back after a restore", () => {
  let seen = 0;
  const watch = system({ name: "watch", query: [changed(Position)], each: () => void seen++ });
  const [world, copy] = [new World(), new World()];
  for (const it of [world, copy]) it.addSystems(watch);
  const [undone] = world.spawnMany(2, Position);
  world.step();
  world.query(write(Position)).each((position) => void position.x++);
  copy.restore(world.snapshot());
  copy.set(undone, Position.x, 0);
  seen = 0;
  copy.step();
  expect(seen).toBe(1);
});

test("what waits for a system is not lost for want of that system", () => {
  const damages = [];
  const listener = (name) =>
    system({
      name,
      uses: { hits: reader(Hit) },
      run: ({ hits }) => hits.each(({ damage }) => damages.push(damage)),
    });
  const world = new World();
  world.addSystems(listener("old"));
  world.emit(Hit, { damage: 4 });
  const bytes = world.snapshot();
  const next = new World();
  next.addSystems(listener("new"));
  refusal(() => next.restore(bytes), "SNAPSHOT_MISMATCH", /"system:old" has events of Hit waiting/);
  next.restore(bytes, { drop: ["system:old"] });
  next.step();
  expect(damages).toEqual([]);
  next.restore(bytes, { rename: { "system:old": "system:new" } });
  next.step();
  expect(damages).toEqual([4]);
});

test("startup does not run again, whenever its systems are added, unless it had not run", () => {
  const setUp = system({
    name: "set up",
    phase: "startup",
    run: ({ world }) => void world.spawn(),
  });
  const newer = system({ name: "newer", phase: "startup", run: ({ world }) => void world.spawn() });
  const world = new World();
  world.addSystems(setUp);
  const before = world.snapshot();
  world.update(0);
  const next = new World();
  next.addSystems(newer);
  next.restore(world.snapshot());
  next.addSystems(setUp);
  next.step();
  expect(next.entityCount).toBe(1);
  next.restore(before);
  next.step();
  expect(next.entityCount).toBe(2);
});

test("spaces, disabled entities and built-in relations need no registering", () => {
  const world = new World();
  const member = world.space("cave").spawn(ChildOf(world.spawn()));
  world.disable(member);
  const copy = new World();
  const inCave = copy.query(copy.space("cave")).includeDisabled();
  copy.restore(world.snapshot());
  expect([[...inCave], copy.isDisabled(member), copy.entityCount]).toEqual([[member], true, 2]);
  copy.space("cave").despawn();
  expect(copy.entityCount).toBe(1);
});

test("objects are saved as plain data, shared ones once", () => {
  class Brain {
    constructor(memory) {
      this.memory = memory;
    }
  }
  const Mind = objectComponent("Mind", (memory) => new Brain(memory), {
    save: (brain) => brain.memory,
    load: (memory) => new Brain(memory),
  });
  const memory = {
    numbers: [-0, Number.NaN, -Infinity, 0.1, -(2n ** 70n), undefined, null],
    text: "同\n\r\ud800",
    ["__proto__"]: ["same", 0],
    others: [new Map([[[1], new Set("ab")]]), new Float32Array([0.1, -0]), new Date(5)],
  };
  const world = new World();
  const own = world.spawn(Mind(memory));
  const [first, second] = world.spawnMany(2, Mind.of(new Brain(1)));
  const copy = copyOf(world);
  expect(copy.get(own, Mind)).toStrictEqual(new Brain(memory));
  expect(copy.get(first, Mind)).toBe(copy.get(second, Mind));
  expect(copy.hash()).toBe(world.hash());
  copy.get(first, Mind).memory = 2;
  expect(diff(world.snapshot(), copy.snapshot())).toMatchObject({
    entity: first,
    component: "Mind",
    a: 1,
    b: 2,
  });

  world.get(own, Mind).memory = { inner: new Brain() };
  refusal(() => world.snapshot(), "NOT_SAVABLE", /save of Mind gave holds an instance of Brain/);
  world.get(own, Mind).memory = memory;
  memory.self = memory;
  refusal(() => world.hash(), "NOT_SAVABLE", /cycle/);
});

test("objects without save are an error once there are any", () => {
  const Mesh = objectComponent("Mesh", () => ({}));
  const world = new World();
  world.register(Mesh);
  const bytes = world.snapshot();
  const entity = world.spawn(Mesh);
  refusal(() => world.snapshot(), "NOT_SAVABLE", /Mesh.*save and load, or declare it transient/);
  world.restore(bytes);
  expect(world.isAlive(entity)).toBe(false);
});

test("a restore that passes a limit changes nothing, and one that just fits is made", () => {
  const big = new World();
  big.spawnMany(1000, Position);
  for (const [options, code] of [
    [{ maxEntities: 999 }, "ENTITY_LIMIT"],
    [{ maxBytes: 30_000 }, "MEMORY_LIMIT"],
  ]) {
    const world = new World(options);
    world.register(Position);
    world.spawnMany(300, Health);
    const before = [world.snapshot(), world.store.tables()];
    refusal(() => world.restore(big.snapshot()), code);
    expect([world.snapshot(), world.store.tables()]).toEqual(before);
    checkInvariants(world);
  }
  const tight = new World({ maxBytes: 34_000 });
  tight.register(Position);
  tight.spawnMany(900, Health);
  tight.restore(big.snapshot());
  expect(tight.hash()).toBe(big.hash());
  checkInvariants(tight);
});

test("walks and observers refuse snapshots, and systems refuse a restore", () => {
  const world = new World();
  world.spawn(Position);
  const bytes = world.snapshot();
  const calls = [() => world.snapshot(), () => world.hash(), () => world.restore(bytes)];
  world.query(Position).each(() => {
    for (const call of calls) {
      refusal(call, "NOT_ALLOWED_NOW", /iteration/);
      world.defer(() => refusal(call, "NOT_ALLOWED_NOW", /queued behind/));
    }
    world.spawn();
    world.defer(() => expect(world.snapshot().length).toBeGreaterThan(bytes.length));
  });
  const run = () => {
    expect(world.hash()).toBeTypeOf("bigint");
    refusal(calls[2], "NOT_ALLOWED_NOW", /system/);
  };
  world.runSystem(system({ name: "saver", run }));
  world.dispose();
  for (const call of calls) refusal(call, "WORLD_DISPOSED");
});

test("diff names the first difference, with entities before all else", () => {
  const Owes = relation("Owes", { fields: { gold: t.u8() } });
  const after = (change) => {
    const world = new World();
    const [a, b] = world.spawnMany(2, Position, Health);
    world.add(a, Owes(b));
    const before = world.snapshot();
    change(world, a, b);
    return diff(before, world.snapshot());
  };
  const [a, b] = new World().spawnMany(2);
  expect(after((world) => world.get(Score))).toBe(null);
  expect(
    after((world) => [world.set(b, Health.now, 1), world.set(a, Position.y, -0), world.step()]),
  ).toEqual({
    kind: "value",
    entity: a,
    component: "Position",
    field: "y",
    a: 0,
    b: -0,
    message: `Position.y of entity ${a} is 0 in the first snapshot and -0 in the second`,
  });
  for (const [change, expected] of [
    [(world) => world.despawn(a), { kind: "entity", entity: a, a: true, b: false }],
    [
      (world) => world.add(b, Frozen),
      { kind: "component", entity: b, component: "Frozen", b: true },
    ],
    [
      (world) => world.set(a, Owes(b), { gold: 2 }),
      { component: "Owes", target: b, field: "gold", b: 2 },
    ],
    [(world) => world.set(Score.points, 1), { component: "Score" }],
    [(world) => world.step(), { kind: "tick", a: 0, b: 1 }],
    [(world) => world.random(), { kind: "random" }],
    [(world) => world.despawn(world.spawn()), { kind: "allocator" }],
    [(world) => [world.add(a, Frozen), world.remove(a, Frozen)], { kind: "order", entity: a }],
  ])
    expect(after(change)).toMatchObject(expected);
});

test("diff tells definitions apart whose values are equal", () => {
  const of = (fields, options) => {
    const world = new World();
    world.spawn(component("Body", fields, options));
    return world.snapshot();
  };
  for (const other of [
    of(["y", "x"]),
    of(["x", "y"], { version: 1 }),
    of({ x: t.f32(), y: t.f64() }),
  ])
    expect(diff(of(["x", "y"]), other)).toMatchObject({ kind: "definition", component: "Body" });
});

test("save and load cannot change the world", () => {
  const world = new World();
  let meddle = () => {};
  const Bag = objectComponent("Bag", () => ({}), {
    save: () => meddle(),
    load: () => meddle() ?? {},
  });
  world.spawn(Bag);
  const [bytes, hash] = [world.snapshot(), world.hash()];
  const meddlings = [
    () => world.spawn(),
    () => world.clear(),
    () => world.step(),
    () => world.random(),
    () => world.restore(bytes),
  ];
  for (meddle of meddlings) {
    expect(refusal(() => world.snapshot(), "NOT_SAVABLE").cause.code).toBe("NOT_ALLOWED_NOW");
    expect(refusal(() => world.restore(bytes), "SNAPSHOT_MISMATCH").cause.code).toBe(
      "NOT_ALLOWED_NOW",
    );
  }
  meddle = () => {};
  expect(world.hash()).toBe(hash);
});

test("a system's readers of one event keep their own backlogs when its uses are reordered", () => {
  const heard = [];
  const listening = (keys, run) =>
    system({
      name: "listen",
      uses: Object.fromEntries(keys.map((key) => [key, reader(Hit)])),
      run,
    });
  const [world, next] = [new World(), new World()];
  world.addSystems(listening(["fast", "slow"], ({ fast }) => fast.each(() => {})));
  world.emit(Hit);
  world.step();
  const run = (ctx) => ["fast", "slow"].map((key) => ctx[key].each(() => heard.push(key)));
  next.addSystems(listening(["slow", "fast"], run));
  next.restore(world.snapshot());
  next.step();
  expect(heard).toEqual(["slow"]);
});

test("diff takes large objects without filling the heap", () => {
  const printed = runModule(
    `import { diff, objectComponent, World } from "colonnade";
    const Text = objectComponent("Text", (text) => ({ text }), { save: (it) => it.text, load: (text) => ({ text }) });
    const [a, b] = ["a", "b"].map((letter) => {
      const world = new World();
      world.spawn(Text(letter.repeat(8e6)));
      return world.snapshot();
    });
    console.log(diff(a, b).b.length);`,
    ["--max-old-space-size=100"],
  );
  expect(printed).toBe("8000000");
});
