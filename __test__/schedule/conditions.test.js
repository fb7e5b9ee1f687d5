import {
  added,
  anyMatch,
  changed,
  Executor,
  event,
  everyNTicks,
  not,
  reader,
  removed,
  resource,
  resourceEquals,
  system,
  systemSet,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../support/fixtures.js";
import { loggedWorld } from "./logging.js";

const Physics = systemSet("physics");

test("the given conditions follow the tick, a resource and a query", () => {
  const { world, named, taken } = loggedWorld();
  const Mode = resource("Mode");
  world.addSystems(
    named("even", { runIf: everyNTicks(2) }),
    named("play", { runIf: resourceEquals(Mode, "play") }),
    named("any", { runIf: anyMatch(Position, not(Frozen)) }),
    named("both", { runIf: [everyNTicks(2), anyMatch(Position)] }),
  );
  const stepped = () => {
    world.step();
    return taken();
  };
  expect(stepped()).toBe("even");
  const entity = world.spawn(Position);
  world.setResource(Mode, "play");
  expect(stepped()).toBe("play any");
  world.add(entity, Frozen);
  world.setResource(Mode, "pause");
  expect(stepped()).toBe("even both");
  world.runSystem(named("forced", { runIf: () => false }));
  expect(taken()).toBe("forced");
});

test("one anyMatch serves many worlds", () => {
  const [holds, empty, full] = [anyMatch(Position), new World(), new World()];
  full.spawn(Position);
  expect([empty, full, empty].map(holds)).toEqual([false, true, false]);
});

test("a bad condition or set is refused", () => {
  const { schedule } = new World();
  refusal(() => everyNTicks(0), "INVALID_ARGUMENT");
  refusal(() => resourceEquals(Position, 1), "INVALID_ARGUMENT", /a resource/);
  refusal(() => anyMatch(added(Position)), "INVALID_QUERY");
  refusal(() => systemSet(""), "INVALID_DEFINITION");
  refusal(() => schedule.configureSet("physics", {}), "INVALID_ARGUMENT", /systemSet/);
  refusal(() => schedule.configureSet(Physics, { phase: "update" }), "INVALID_ARGUMENT");
});

test("a set is asked once a phase, just before its first member", () => {
  const { world, log, named, taken } = loggedWorld();
  const runIf = () => log.push("ask") > 0 && world.tick === 0;
  world.schedule.configureSet(Physics, { runIf });
  world.addSystems(
    named("a"),
    named("b", { sets: Physics }),
    named("c"),
    named("d", { sets: Physics }),
  );
  world.step();
  world.step();
  expect(taken()).toBe("a ask b c d a ask c");
  world.schedule.configureSet(Physics, { runIf: [] });
  world.step();
  expect(taken()).toBe("a b c d");
});

test("a condition sees the kernels before it, and a set's kernels share a batch", () => {
  const executor = new Executor({ threads: 1 });
  const world = new World({ executor });
  const entity = world.spawn(Position);
  const seen = [];
  const answering = (answer) => () => seen.push(world.get(entity, Position.x)) > 0 && answer;
  const adding = (n, options) =>
    system({
      name: `add ${n}`,
      query: [write(Position)],
      uses: { n },
      kernel(p, { n }) {
        p.x += n;
      },
      ...options,
    });
  world.schedule.configureSet(Physics, { runIf: answering(true) });
  world.addSystems(adding(1), adding(2), adding(4, { runIf: answering(false) }), adding(8));
  world.addSystems(adding(16, { sets: Physics }), adding(32, { sets: Physics }), adding(64));
  world.step();
  expect([seen, world.get(entity, Position.x), executor.stats().batches]).toEqual([
    [3, 11],
    123,
    4,
  ]);
});

test("a system that is skipped loses no change, removal or event", () => {
  const { world, log, taken } = loggedWorld();
  const Hit = event("Hit", ["by"]);
  const runIf = everyNTicks(3);
  const entities = [1, 2, 3].map((now) => world.spawn(Health({ now })));
  world.addSystems(
    system({ name: "a", runIf, query: [Health, changed(Health)], each: (h) => log.push(h.now) }),
    system({ name: "b", runIf, query: [removed(Health)], each: (h) => log.push(-h.now) }),
    system({
      name: "c",
      runIf,
      uses: { hits: reader(Hit) },
      run: ({ hits }) => hits.each(({ by }) => log.push(by)),
    }),
  );
  world.step();
  expect(taken()).toBe("1 2 3");
  world.set(entities[0], Health.now, 10);
  world.remove(entities[1], Health);
  world.emit(Hit, { by: 7 });
  world.step();
  world.step();
  expect(taken()).toBe("");
  world.step();
  expect(taken()).toBe("10 -2 7");
});
