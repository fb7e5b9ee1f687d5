import { changed, Executor, not, optional, system, World, write } from "colonnade";
import { TraceRecorder, trace } from "colonnade/trace";
import { expect, test } from "vitest";
import { fail } from "../schedule/logging.js";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";

const taking = (taken, run, name = "test") => ({
  name,
  prepare: (it) => (it.name === taken ? { run } : undefined),
});
const heal = system({
  name: "heal",
  query: [write(Health), not(Frozen)],
  kernel(health) {
    health.now++;
  },
});

function healing(options) {
  const world = new World(options);
  world.addSystems(heal);
  return { world, entity: world.spawn(Health) };
}

test("a backend is asked once about each system, added before it or after", () => {
  const { world } = healing();
  const [asked, released] = [[], []];
  world.schedule.attachBackend({
    name: "test",
    prepare(it) {
      asked.push(it);
      return { run: (run) => run.runDefault(), release: () => released.push(it.name) };
    },
  });
  const chunks = () => {};
  const uses = { rate: 2, Frozen };
  const move = system({ name: "move", query: [write(Position), optional(Velocity)], uses, chunks });
  world.step();
  world.addSystems(move);
  world.step();
  const fields = ["x", "y"].map((name) => ({ name, cells: 1 }));
  const parameters = [
    { definition: Position, writable: true, fields },
    { definition: Velocity, writable: false, fields },
  ];
  expect(asked.map(({ kind }) => kind)).toEqual(["kernel", "chunks"]);
  expect(asked[1]).toEqual({ name: "move", kind: "chunks", body: chunks, parameters, uses });
  world.removeSystems(heal);
  expect(released).toEqual(["heal"]);
  world.dispose();
  expect(released).toEqual(["heal", "move"]);
});

test("a test backend runs a chunks body its own way, as a walk whose writes are seen", () => {
  const world = new World();
  const seen = [];
  const chunks = (health, count, { amount, tick }) => {
    for (let row = 0; row < count; row++) health.now[row] -= health.hurt[row] * (amount + tick);
  };
  world.addSystems(system({ name: "bleed", query: [write(Health)], uses: { amount: 3 }, chunks }));
  const [hurt, well] = [world.spawn(Health({ hurt: true })), world.spawn(Health, Frozen)];
  const reader = world.reader(changed(Health));
  reader.each(() => {});
  world.schedule.attachBackend({
    name: "backwards",
    prepare: ({ body }) => ({
      run: (run) =>
        run.walk((tables) => {
          for (const { columns, count, entities } of tables.toReversed()) {
            body(...columns, count, run.context);
            world.add(entities[0], Position);
            seen.push([entities[0], world.has(entities[0], Position)]);
          }
        }),
    }),
  });
  world.step();
  expect(new Map(seen)).toEqual(new Map([hurt, well].map((it) => [it, false])));
  expect([world.get(hurt, Health.now), world.query(Position).count]).toEqual([97, 2]);
  expect([...reader]).toEqual([hurt]);
});

test("a kernel that is taken leaves its batch, keeps its turn, and comes back on detaching", () => {
  const executor = new Executor({ threads: 1 });
  const world = new World({ executor });
  const digit = (n) =>
    system({
      name: `${n}`,
      query: [write(Health)],
      uses: { n },
      kernel: (health, { n }) => (health.now = health.now * 10 + n),
    });
  world.addSystems(digit(1), digit(2), digit(3));
  const entity = world.spawn(Health);
  function stepped() {
    const { batches } = executor.stats();
    world.set(entity, Health.now, 0);
    world.step();
    return [world.get(entity, Health.now), executor.stats().batches - batches];
  }
  const twice = (run) => [run.runDefault(), run.runDefault()];
  expect(stepped()).toEqual([123, 1]);
  const detachOlder = world.schedule.attachBackend(taking("2", twice));
  expect(stepped()).toEqual([1223, 4]);
  const detachNewer = world.schedule.attachBackend(taking("2", () => {}, "newer"));
  expect(stepped()).toEqual([13, 2]);
  detachNewer();
  expect(stepped()).toEqual([1223, 4]);
  detachOlder();
  expect(stepped()).toEqual([123, 1]);
});

test("runSystem goes through backends, and their work is traced", () => {
  const { world, entity } = healing();
  const recorder = new TraceRecorder();
  world.runSystem(heal);
  world.schedule.attachBackend(taking("heal", (run) => run.traceWork("gpu", 5, 2)));
  const stop = trace(world, recorder);
  world.runSystem(heal);
  stop();
  expect(world.get(entity, Health.now)).toBe(101);
  expect(recorder.spans()).toMatchObject([
    { kind: "system", name: "heal" },
    { kind: "work", name: "heal", thread: "gpu", start: 5, duration: 2 },
  ]);
});

test("errors name the system once", () => {
  const { world } = healing();
  const bad = system({ name: "bad", run: fail });
  world.schedule.attachBackend(taking("heal", fail));
  world.schedule.attachBackend(taking("bad", (run) => run.runDefault(), "passing"));
  const [own, passed] = [heal, bad].map((it) =>
    refusal(() => world.runSystem(it), "SYSTEM_FAILED"),
  );
  expect(passed.message).toBe(own.message.replace("heal", "bad"));
});

test("after halt the world steps no more, and the columns of that walk are cut off", () => {
  const { world, entity } = healing();
  const cause = new Error("lost");
  let kept;
  const run = (it) =>
    it.walk(([{ columns }]) => {
      [kept] = columns;
      kept.now[0] = 7;
      it.halt("the device is gone", cause);
    });
  const detach = world.schedule.attachBackend(taking("heal", run));
  expect(refusal(() => world.step(), "WORLD_HALTED", /"heal".*device is gone/).cause).toBe(cause);
  kept.now[0] = 8;
  detach();
  refusal(() => world.step(), "WORLD_HALTED", /device is gone/);
  expect([world.tick, world.get(entity, Health.now)]).toEqual([1, 7]);
});

test("a backend that breaks the rules is refused", () => {
  const { world } = healing();
  const { attachBackend } = world.schedule;
  refusal(() => attachBackend({ name: "x" }), "INVALID_ARGUMENT", /prepare/);
  for (const prepare of [fail, () => () => {}, () => ({ async run() {} })]) {
    const detach = attachBackend({ name: "bad", prepare });
    refusal(() => world.step(), "SYSTEM_FAILED", /prepare of backend "bad", for system "heal"/);
    detach();
  }
  let kept;
  attachBackend(taking("heal", (run) => (kept = run)));
  refusal(() => attachBackend(taking("other", fail)), "DUPLICATE_NAME");
  world.step();
  refusal(() => kept.walk(() => {}), "NOT_ALLOWED_NOW", /is over/);
  refusal(() => kept.runDefault(), "NOT_ALLOWED_NOW");
  expect(world.tick).toBe(4);
});

test("a backend can keep what `at` gives, however the system's own body reads", () => {
  const world = new World();
  const entities = [1, 2].map((now) => world.spawn(Health({ now })));
  const run = ({ Health }) => Health.at(entities[0]).now;
  world.addSystems(system({ name: "read", uses: { Health }, run }));
  world.step();
  let kept;
  const keep = ({ context }) => {
    kept = entities.map((it) => context.Health.at(it)).map((it) => ({ ...it }).now);
  };
  world.schedule.attachBackend(taking("read", keep));
  world.step();
  expect(kept).toEqual([1, 2]);
});
