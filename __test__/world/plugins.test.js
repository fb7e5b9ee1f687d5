import { runInNewContext } from "node:vm";
import { plugin, system, World } from "colonnade";
import { expect, test } from "vitest";
import { fail } from "../schedule/logging.js";
import { Position, refusal } from "../support/fixtures.js";

const named = (name, hooks) => plugin({ name, install() {}, ...hooks });
const logging = (name, log) =>
  named(name, {
    settle: (world) => log.push(`settle ${name} ${world.tick}`),
    dispose: (world) => log.push(`dispose ${name} ${world.entityCount}`),
  });

test("a misspelt hook is refused", () => {
  refusal(() => plugin({ name: "typo", install() {}, setle() {} }), "INVALID_ARGUMENT", /"setle"/);
});

test("what install returns becomes part of that world alone", () => {
  const counting = named("counting", {
    install: (world) => ({
      seen: [],
      get doubled() {
        return world.entityCount * 2;
      },
    }),
  });
  const [first, second, bare] = [new World(), new World(), new World()];
  expect(first.use(counting)).toBe(first);
  second.use(counting).spawnMany(2);
  expect([first.doubled, second.doubled, bare.doubled]).toEqual([0, 4, undefined]);
  expect(first.seen).not.toBe(second.seen);
  expect([first.hasPlugin(counting), first.hasPlugin("counting")]).toEqual([true, true]);
  expect([first.hasPlugin("other"), bare.hasPlugin(counting)]).toEqual([false, false]);
});

test("a plugin may be an instance of a class, or come from another realm", () => {
  class Greeter {
    name = "greeter";
    #word = "hello";
    install() {
      return { word: this.#word };
    }
  }
  const foreign = runInNewContext('({ name: "foreign", install: () => ({ far: 1 }) })');
  const world = new World().use(new Greeter()).use(foreign);
  expect([world.word, world.far]).toEqual(["hello", 1]);
});

test("a missing dependency or a repeated name is refused before install runs", () => {
  const [a, b] = [named("a"), named("b")];
  let installs = 0;
  const needy = named("needy", { dependencies: [a, "b"], install: () => void installs++ });
  const world = new World();
  refusal(() => world.use(needy), "MISSING_PLUGIN", /"needy" needs plugin "a" and plugin "b"/);
  refusal(() => world.use(a).use(needy), "MISSING_PLUGIN", /needs plugin "b":/);
  world.use(b).use(needy);
  refusal(() => world.use(needy), "DUPLICATE_NAME", /already has a plugin "needy"/);
  expect(installs).toBe(1);
  const looping = named("looping", { install: (it) => void it.use(looping) });
  refusal(() => world.use(looping), "DUPLICATE_NAME");
});

test.each([
  [{ fresh: 1, spawn() {} }, "DUPLICATE_NAME", /adds "spawn"/],
  [{ fresh: 1, earlier: 2 }, "DUPLICATE_NAME", /adds "earlier"/],
  [Promise.resolve({}), "INVALID_DEFINITION", /plain object/],
  [() => {}, "INVALID_DEFINITION", /plain object/],
])("additions that do not fit are refused whole: %o", (additions, code, message) => {
  const log = [];
  const world = new World().use(named("first", { install: () => ({ earlier: 1 }) }));
  refusal(() => world.use({ ...logging("bad", log), install: () => additions }), code, message);
  world.step();
  expect([world.fresh, world.earlier, world.hasPlugin("bad")]).toEqual([undefined, 1, false]);
  expect(log).toEqual(["dispose bad 0"]);
});

test("a plugin whose install threw can be tried again", () => {
  const world = new World();
  expect(() => world.use(named("p", { install: () => JSON.parse("{") }))).toThrow(SyntaxError);
  expect(world.use(named("p")).hasPlugin("p")).toBe(true);
});

test("what is no plugin is refused", () => {
  const world = new World();
  refusal(() => world.use(() => {}), "INVALID_ARGUMENT", /name and install/);
  refusal(() => world.hasPlugin(3), "INVALID_ARGUMENT");
  refusal(() => world.use({ install() {} }), "INVALID_DEFINITION", /name/);
  refusal(() => world.use({ name: "p" }), "INVALID_DEFINITION", /install must be a function/);
  refusal(() => named("p", { settle: 1 }), "INVALID_DEFINITION", /settle must be a function/);
  refusal(() => named("p", { dependencies: "a" }), "INVALID_DEFINITION", /must be a list/);
  refusal(() => named("p", { async install() {} }), "INVALID_DEFINITION", /async/);
});

test("settle runs once after each step or update, with all applied", () => {
  const log = [];
  const world = new World({ tickRate: 4 }).use(logging("a", log)).use(logging("b", log));
  const run = () => void world.spawn(Position);
  world.addSystems(system({ name: "frame", phase: "postUpdate", run }));
  world.use(named("count", { settle: () => log.push(world.query(Position).count) }));
  world.step();
  world.update(0.5);
  expect(log).toEqual(["settle a 1", "settle b 1", 1, "settle a 3", "settle b 3", 2]);
});

test("a failing settle stops no other, and does not hide a system's error", () => {
  const log = [];
  const world = new World().use(named("bad", { settle: (it) => it.step() })).use(logging("a", log));
  const error = refusal(() => world.step(), "PLUGIN_FAILED", /settle of plugin "bad"/);
  expect(error.cause.code).toBe("NOT_ALLOWED_NOW");
  world.addSystems(system({ name: "worse", run: fail }));
  refusal(() => world.step(), "SYSTEM_FAILED");
  expect(log).toEqual(["settle a 1", "settle a 2"]);
});

test("dispose runs once, the newest first, after the systems and before the data goes", () => {
  const log = [];
  const world = new World().use(logging("a", log));
  world.use(named("again", { dispose: (it) => it.dispose() })).use(named("bad", { dispose: fail }));
  world.use(logging("b", log)).spawn();
  world.addSystems(system({ name: "s", run() {}, onRemoved: () => log.push("removed") }));
  refusal(() => world.dispose(), "PLUGIN_FAILED", /dispose of plugin "bad"/);
  world.dispose();
  expect(log).toEqual(["removed", "dispose b 1", "dispose a 1"]);
  refusal(() => world.use(named("late")), "WORLD_DISPOSED");
});

test("a world disposed from a hook waits for the other hooks", () => {
  const log = [];
  const world = new World().use(named("end", { settle: (it) => it.dispose() }));
  world.use(logging("a", log)).step();
  new World().use({ ...logging("b", log), install: (it) => it.dispose() });
  expect(log).toEqual(["settle a 1", "dispose a 0", "dispose b 0"]);
});
