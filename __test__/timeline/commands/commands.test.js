import { once } from "node:events";
import { Worker } from "node:worker_threads";
import {
  ChildOf,
  connectCommands,
  event,
  objectComponent,
  relation,
  singleton,
  system,
  t,
  World,
} from "colonnade";
import { expect, test, vi } from "vitest";
import { runModule, runOnDeno } from "../../support/child.js";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import { isNative } from "../../support/hosts.js";
import { checkInvariants } from "../../support/invariants.js";

const Score = singleton("Score", { points: t.u32() });
const Hit = event("Hit", { damage: t.u8() });
const Owes = relation("Owes", { fields: { gold: t.u8(), note: t.string(9) } });
const Label = objectComponent("Label", (text) => ({ text }), {
  save: (it) => it.text,
  load: (text) => ({ text }),
});

/** A connection gives the same calls as the world itself, by way of text. */
const routes = [
  ["the host", (world) => world.commands],
  ["a connection", (world) => connectCommands(structuredClone(world.commands.port()))],
];

test.each(routes)("commands of %s are applied in order, before any system", async (_, connect) => {
  const world = new World();
  world.register(Score, Owes, Label, Frozen);
  const [a, b, doomed] = world.spawnMany(3, Position, Health);
  const [commands, hits, seen] = [connect(world), world.reader(Hit), []];
  world.addSystems(system({ name: "look", run: () => void seen.push(world.get(a, Position)) }));
  const ticket = commands.spawn(Position({ y: Number.NaN }), ChildOf(a), Label("новый"));
  commands.set(a, Position.x, 1);
  commands.set(a, Position, { y: -0 });
  commands.add(a, Frozen, Owes(b, { gold: 1, note: "龍" }), Owes(a), Label.of({ text: "own" }));
  commands.set(a, Owes(b), { gold: 2 });
  commands.remove(a, Health, Owes(a));
  commands.add(b, Label("first"));
  commands.set(b, Label, { text: "second" });
  commands.disable(a);
  commands.disable(b);
  commands.enable(a);
  commands.set(Score.points, 5);
  commands.emit(Hit, { damage: 3 });
  commands.despawn(doomed);
  world.update(0);
  expect([ticket.entity, world.commands.pending, world.has(a, Frozen)]).toEqual([null, 14, false]);

  world.step();
  const entity = await ticket.done;
  expect([ticket.entity, world.commands.pending, seen]).toEqual([entity, 0, [{ x: 1, y: -0 }]]);
  expect([world.get(entity, Position.y), world.target(entity, ChildOf)]).toEqual([Number.NaN, a]);
  expect([entity, a, b].map((it) => world.get(it, Label).text)).toEqual(["новый", "own", "second"]);
  expect(world.components(a)).toEqual([Frozen, Label, Owes, Position]);
  expect([[...world.targets(a, Owes)], world.get(a, Owes(b))]).toEqual([
    [b],
    { gold: 2, note: "龍" },
  ]);
  expect([world.isDisabled(a), world.isDisabled(b), world.isAlive(doomed)]).toEqual([
    false,
    true,
    false,
  ]);
  expect([world.get(Score.points), hits.count]).toEqual([5, 1]);
});

test.each(routes)("%s checks a command's shape at once", (_, connect) => {
  const world = new World();
  const [entity, commands] = [world.spawn(Position), connect(world)];
  refusal(() => commands.set(entity, Position.x, "1"), "INVALID_VALUE");
  refusal(() => commands.set(entity, Position, { z: 1 }), "UNKNOWN_FIELD");
  refusal(() => commands.add(entity, ChildOf), "INVALID_ARGUMENT", /needs a target/);
  refusal(() => commands.despawn(null), "INVALID_ARGUMENT", /takes an entity/);
  refusal(() => commands.spawn({ x: 1 }), "INVALID_ARGUMENT");
  refusal(() => commands.emit(Position), "INVALID_ARGUMENT", /event/);
  expect(world.commands.pending).toBe(0);
  refusal(() => connectCommands(7), "INVALID_ARGUMENT", /port/);
});

test.each(routes)(
  "a command of %s whose entity has died is skipped and counted",
  async (_, connect) => {
    const world = new World();
    const [[dead, alive], commands] = [world.spawnMany(2, Position), connect(world)];
    world.register(Health);
    commands.despawn(dead);
    commands.set(dead, Position.x, 1);
    commands.set(alive, Health.now, 1);
    const orphan = commands.spawn(ChildOf(dead));
    commands.set(alive, Position.x, 2);
    world.step();
    expect([world.commands.skipped, world.commands.failed, world.get(alive, Position.x)]).toEqual([
      3, 0, 2,
    ]);
    await expect(orphan.done).rejects.toMatchObject({ code: "DEAD_ENTITY" });
  },
);

test.each(routes)("a refused command of %s stops nothing, and is told once", async (_, connect) => {
  const world = new World({ maxEntities: 1 });
  const [entity, commands] = [world.spawn(Position), connect(world)];
  const { done } = commands.spawn();
  world.step();
  await expect(done).rejects.toMatchObject({ code: "ENTITY_LIMIT" });
  commands.add(entity, ChildOf(entity));
  commands.set(entity, Position.x, 1);
  expect(refusal(() => world.step(), "COMMAND_FAILED").cause.code).toBe("RELATION_CYCLE");
  expect([world.tick, world.get(entity, Position.x), world.commands.failed]).toEqual([2, 1, 2]);
  world.step();
});

test.each(routes)(
  "a full queue refuses all of %s but despawns, which stay bounded",
  async (_, connect) => {
    const world = new World({ maxCommands: 2 });
    const [entity, commands] = [world.spawn(Position), connect(world)];
    commands.spawn();
    commands.spawn();
    refusal(() => commands.set(entity, Position.x, 1), "QUEUE_FULL", /maxCommands/);
    for (let again = 0; again < 100; again++) commands.despawn(entity);
    expect(world.commands.pending).toBe(3);
    world.step();
    expect([world.isAlive(entity), world.entityCount]).toEqual([false, 2]);
    const { done } = commands.spawn();
    world.dispose();
    await expect(done).rejects.toMatchObject({ code: "WORLD_DISPOSED" });
    refusal(() => commands.spawn(), "WORLD_DISPOSED");
  },
);

test("a connection's command with an unknown definition says so", () => {
  const world = new World();
  connectCommands(world.commands.port()).emit(Hit);
  refusal(
    () => world.step(),
    "COMMAND_FAILED",
    /"Hit", which this world does not know: register it/,
  );
});

test("what a system or an observer gives waits for the next tick, and a restore keeps the queue", () => {
  const world = new World();
  const entity = world.spawn();
  const bytes = world.snapshot();
  world.on("add", Frozen, () => world.commands.add(entity, Health));
  world.commands.add(entity, Frozen);
  world.restore(bytes);
  world.step();
  expect(world.components(entity)).toEqual([Frozen]);
  world.step();
  expect(world.components(entity)).toEqual([Frozen, Health]);
});

test("a deferred callback sees its turn, and its commands are applied at once", () => {
  const world = new World();
  const { commands } = world;
  const first = commands.spawn(Position({ x: 4 }));
  commands.defer(() => {
    const child = commands.spawn(ChildOf(first.entity)).entity;
    commands.add(child, Position(world.get(first.entity, Position)));
    refusal(() => commands.add(first.entity, ChildOf(child)), "RELATION_CYCLE");
    refusal(() => world.step(), "NOT_ALLOWED_NOW");
  });
  commands.flush();
  const [child] = world.sources(first.entity, ChildOf);
  expect([world.tick, world.get(child, Position.x)]).toEqual([0, 4]);
});

const WORKER = `import("colonnade").then(async ({ component, connectCommands, t }) => {
  const { parentPort, workerData: { port, id } } = await import("node:worker_threads");
  for (let other = 0; other < id; other++) component("Other", ["x"]);
  const Position = component("Position", { y: t.f32(), x: t.f32() });
  const commands = connectCommands(port);
  const tickets = Array.from({ length: 500 }, (_, y) => commands.spawn(Position({ x: id, y })));
  parentPort.postMessage(await Promise.all(tickets.map((it) => it.done)));
  for (;;) {
    commands.despawn(1 << 24);
    await commands.spawn().done;
  }
});`;

if (isNative)
  test("workers spawn in their own order while the world runs, and may be terminated at any point", async () => {
    const world = new World({ tickRate: 500, maxCommands: 5000 });
    world.despawn(world.spawn(Position));
    world.spawn();
    const port = world.commands.port();
    const workers = [1, 2].map(
      (id) => new Worker(WORKER, { eval: true, workerData: { port, id } }),
    );
    world.start();
    await Promise.all(
      workers.map(async (worker, at) => {
        const [entities] = await once(worker, "message");
        await worker.terminate();
        expect(entities.map((it) => world.get(it, Position))).toEqual(
          entities.map((_, y) => ({ x: at + 1, y })),
        );
        expect(entities).toEqual(entities.toSorted((a, b) => a - b));
      }),
    );
    world.step();
    checkInvariants(world);
    expect(world.query(Position).count).toBe(1000);
    world.dispose();
  });

if (isNative)
  test.each([
    ["Node", runModule],
    ["Deno", runOnDeno],
  ])("on %s a worker waits for its ticket, and then ends by itself", (_, run) => {
    const worker = new URL("worker.js", import.meta.url);
    const printed = run(`import { Worker } from "node:worker_threads";
    import { World } from "colonnade";
    const world = new World();
    const worker = new Worker(new URL("${worker}"), { workerData: world.commands.port(), execArgv: [] });
    worker.on("message", (entity) => {
      console.log(world.isAlive(entity));
      world.stop();
    });
    world.start();`);
    expect(printed).toBe("true");
  });

test.each(routes)(
  "a command of %s does not reach whoever gets its handle after a restore",
  (_, connect) => {
    const world = new World();
    const [kept, commands] = [world.spawn(Position), connect(world)];
    const bytes = world.snapshot();
    const bullet = world.spawn();
    commands.despawn(bullet);
    commands.set(kept, Position.x, 1);
    world.restore(bytes);
    const player = world.spawn(Position);
    commands.set(player, Position.x, 2);
    world.step();
    expect([player, world.commands.skipped]).toEqual([bullet, 1]);
    expect([...world.gather([kept, player], Position.x)]).toEqual([1, 2]);
  },
);

test("a restore takes back what a tick gave, and keeps what a frame gave", () => {
  const world = new World();
  const giving = (phase, bundle) =>
    system({ name: phase, phase, run: () => void world.commands.spawn(bundle) });
  world.addSystems(giving("fixed", Frozen), giving("update", Health));
  const bytes = world.snapshot();
  world.step();
  world.restore(bytes);
  world.commands.flush();
  expect([world.query(Frozen).count, world.query(Health).count]).toEqual([0, 1]);
});

test.each(["spawn", "spawnIn"])(
  "an observer that throws does not undo %s or lose its ticket",
  async (call) => {
    const world = new World();
    world.on("add", Frozen, () => [world.spawn(Health), undefined.oops]);
    const ticket = world.commands[call](...(call === "spawn" ? [] : ["cave"]), Frozen);
    refusal(() => world.step(), "OBSERVER_FAILED");
    expect([await ticket.done, world.commands.failed]).toEqual([world.query(Frozen).first, 0]);
  },
);

test("a refusal behind a system's error comes with it", () => {
  const world = new World({ maxEntities: 0 });
  world.addSystems(system({ name: "once", run: ({ tick }) => tick > 0 || undefined.oops }));
  world.commands.spawn();
  expect(refusal(() => world.step(), "SYSTEM_FAILED").suppressed[0].code).toBe("COMMAND_FAILED");
  world.step();
});

test("spawns in a loop that never yields leave nothing behind", () => {
  const source = `
    import { World } from "colonnade";
    const world = new World();
    function heapAfter(spawns) {
      for (let i = 0; i < spawns; i++) {
        const ticket = world.commands.spawn();
        world.commands.flush();
        world.despawn(ticket.entity);
      }
      gc();
      return process.memoryUsage().heapUsed;
    }
    const before = heapAfter(2000);
    console.log((heapAfter(20_000) - before) / 20_000);`;
  const bytesPerSpawn = Number(runModule(source, ["--expose-gc"]));
  expect(bytesPerSpawn).toBeLessThan(50);
});

test("a connection's refused spawn is thrown by a step, unless its ticket is watched", async () => {
  const world = new World();
  const [commands, dead] = [connectCommands(world.commands.port()), world.spawn()];
  const { done } = commands.spawn(Position);
  commands.spawn(ChildOf(dead));
  world.despawn(dead);
  world.step();
  await expect(done).rejects.toThrow(/"Position".*register it/);
  expect(world.commands.pending).toBe(0);

  commands.spawn(Health);
  world.step();
  await vi.waitUntil(() => world.commands.pending > 0, { timeout: 20_000 });
  const { cause } = refusal(() => world.step(), "COMMAND_FAILED", /"Health".*register it/);
  expect([cause.code, world.commands.failed]).toEqual(["INVALID_ARGUMENT", 2]);
});

test("a deferred callback that throws is not called a refused command", () => {
  const world = new World();
  world.commands.defer(() => JSON.parse("{"));
  refusal(() => world.step(), "COMMAND_FAILED", /^a deferred callback threw/);
});
