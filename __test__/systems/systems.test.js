import { not, system, World, write } from "colonnade";
import { expect, test } from "vitest";
import { logging } from "../schedule/logging.js";
import { Frozen, Position, refusal, Velocity } from "../support/fixtures.js";

const query = [write(Position), Velocity, not(Frozen)];
function move(p, v, { dt, boost }) {
  p.x += v.x * dt * boost;
}
const BODIES = {
  kernel: move,
  each: move,
  chunks(p, v, count, { dt, boost }) {
    for (let i = 0; i < count; i++) p.x[i] += v.x[i] * dt * boost;
  },
  run: (context) => context.query.each((p, v) => move(p, v, context)),
};

test.each(Object.keys(BODIES))("a %s body moves what its query selects", (body) => {
  const uses = { boost: 2 };
  const mover = system({ name: "move", query, uses, [body]: BODIES[body] });
  const world = new World({ tickRate: 4 });
  world.addSystems(mover);
  uses.boost = 1000;
  const entities = [[], [Frozen]].map((more) => world.spawn(Position, Velocity({ x: 1 }), ...more));
  world.step();
  world.runSystem(mover, 10);
  expect([...world.gather(entities, Position.x), world.tick]).toEqual([20.5, 0, 1]);
  world.removeSystems(mover);
  world.step();
  expect([world.get(entities[0], Position.x), world.tick]).toEqual([20.5, 2]);
});

test("the context tells the tick and the entity, and despawns when the walk ends", () => {
  const world = new World();
  const entities = world.spawnMany(2, Position);
  const seen = [];
  world.step();
  world.addSystems(
    system({ name: "list", query: [Position], chunks: (_, __, it) => seen.push([...it.entities]) }),
    system({
      name: "expire",
      query: [Position],
      each(_, { entity, tick, despawn, isAlive }) {
        despawn(entity);
        seen.push([entity, tick, isAlive(entity)]);
      },
    }),
    system({ name: "count", run: (context) => seen.push(context.world.entityCount) }),
  );
  world.step();
  expect(seen).toEqual([[...entities], [entities[0], 1, true], [entities[1], 1, true], 0]);
});

test("before and after come first, then the order of adding", () => {
  const log = [];
  const named = logging(log);
  const [world, c] = [new World(), named("c")];
  world.addSystems(named("a", { after: ["d", c] }), named("b", { after: named("absent") }));
  world.addSystems(c, named("d"), named("e", { before: "c" }), named("f"));
  world.step();
  expect(log.join("")).toBe("bdecaf");
});

test("a cycle shows its path, and adds nothing", () => {
  const log = [];
  const named = logging(log);
  const world = new World();
  const cycle = [named("a", { before: "b" }), named("b"), named("c", { after: "b", before: "a" })];
  const add = () => world.addSystems(named("waits", { after: "a" }), ...cycle);
  refusal(add, "SCHEDULE_CYCLE", /: a → b → c → a$/);
  world.addSystems(named("a"));
  refusal(() => world.addSystems(named("z"), named("a")), "DUPLICATE_NAME", /"a"/);
  world.step();
  expect(log).toEqual(["a"]);
});

test("an unknown name stops the step until its system is there", () => {
  const named = logging([]);
  const world = new World();
  world.addSystems(named("a", { after: "b" }));
  refusal(() => world.step(), "UNKNOWN_SYSTEM", /"a" is ordered against "b"/);
  world.addSystems(named("b"));
  world.step();
  expect(world.tick).toBe(1);
});

test("a system that throws keeps its writes and changes, stops no other, and counts the tick", () => {
  const world = new World();
  const entity = world.spawn(Position);
  const [cause, log] = [new Error("no luck"), []];
  function each(position, { tick }) {
    position.x++;
    world.add(entity, Frozen);
    if (tick === 0) throw cause;
  }
  world.addSystems(
    system({ name: "risky", query: [write(Position)], each }),
    logging(log)("later"),
  );
  expect(refusal(() => world.step(), "SYSTEM_FAILED", /"risky" threw: no luck/).cause).toBe(cause);
  expect([world.get(entity, Position.x), world.has(entity, Frozen), world.tick]).toEqual([
    1,
    true,
    1,
  ]);
  expect(log).toEqual(["later"]);
});

test("a system cannot step its world or run itself", () => {
  const world = new World();
  const stepping = system({ name: "stepping", run: () => world.step() });
  const recursive = system({ name: "recursive", run: () => world.runSystem(recursive) });
  for (const it of [stepping, recursive]) {
    expect(refusal(() => world.runSystem(it), "SYSTEM_FAILED").cause.code).toBe("NOT_ALLOWED_NOW");
  }
});

const run = () => {};
test.each([
  [{ run }, /name of a system/],
  [{ name: "a" }, /exactly one/],
  [{ name: "a", query, run, each: run }, /exactly one/],
  [{ name: "a", each: run }, /query must be a list/],
  [{ name: "a", async run() {} }, /async/],
  [{ name: "a", run, uses: { dt: 1 } }, /cannot have dt in uses/],
  [{ name: "a", run, uses: { label: 5n } }, /uses\.label/],
  [{ name: "a", run, every: 0 }, /every must be a whole number/],
  [{ name: "a", run, every: 1.5 }, /every must be a whole number/],
  [{ name: "a", each: run, events: query[0] }, /events must be an event/],
  [{ name: "a", run, precision: "f16" }, /precision/],
  [{ name: "a", run, after: [run] }, /after must list systems/],
  [{ name: "a", run, phase: 1 }, /phase must be/],
  [{ name: "a", run, sets: "physics" }, /sets must list/],
  [{ name: "a", run, priority: Number.NaN }, /priority/],
  [{ name: "a", run, strict: "yes" }, /strict/],
  [{ name: "a", run, runIf: true }, /runIf must be a function/],
  [{ name: "a", run, runIf: async () => true }, /runIf of system "a" .* async/],
  [{ name: "a", run, onAdded: 1 }, /onAdded must be a function/],
])("a bad system is refused: %#", (options, message) => {
  refusal(() => system(options), "INVALID_DEFINITION", message);
});
