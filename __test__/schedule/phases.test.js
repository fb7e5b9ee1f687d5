import { system, systemSet } from "colonnade";
import { topologicalSort } from "colonnade/primitives";
import fc from "fast-check";
import { expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";
import { fail, loggedWorld } from "./logging.js";

const [Input, Physics, Output] = ["input", "physics", "output"].map(systemSet);

test("a step runs startup once, then a tick, then a frame", () => {
  const { world, log, taken } = loggedWorld();
  const phases = "preStartup startup postStartup fixed preUpdate update postUpdate".split(" ");
  for (const phase of phases.toReversed()) {
    world.addSystems(system({ name: phase, phase, run: ({ tick }) => log.push(phase + tick) }));
  }
  world.step();
  expect(taken()).toBe("preStartup0 startup0 postStartup0 fixed0 preUpdate1 update1 postUpdate1");
  world.step();
  expect(taken()).toBe("fixed1 preUpdate2 update2 postUpdate2");
});

test("each startup system runs once, even if it is added late or an error comes first", () => {
  const { world, named, taken } = loggedWorld();
  const phase = "startup";
  world.addSystems(
    named("a", { phase }),
    named("bad", { phase, run: fail }),
    named("b", { phase }),
  );
  world.addSystems(named("tick"));
  refusal(() => world.step(), "SYSTEM_FAILED", /"bad"/);
  expect([taken(), world.tick]).toEqual(["a b tick", 1]);
  world.step();
  expect(taken()).toBe("tick");
  const late = named("late", { phase });
  world.addSystems(named("adder", { phase: "preStartup", run: () => world.addSystems(late) }));
  world.step();
  world.step();
  expect(taken()).toBe("late tick tick");
});

test("a custom phase takes its place, and its loop from its neighbours", () => {
  const { world, named, taken } = loggedWorld();
  const custom = {
    load: { before: "preStartup" },
    last: { loop: "fixed" },
    input: { before: "fixed" },
    animate: { after: "preUpdate" },
    blend: { after: "preUpdate" },
    between: { loop: "frame", after: "animate", before: ["update", "blend"] },
    save: {},
  };
  for (const [name, options] of Object.entries(custom)) world.schedule.addPhase(name, options);
  const phases = ["update", "fixed", "preUpdate", ...Object.keys(custom)];
  world.addSystems(...phases.map((phase) => named(phase, { phase })));
  world.step();
  expect(taken()).toBe("load input fixed last preUpdate animate between blend update");
  for (const phase of ["save", "fixed", "load"]) world.schedule.runPhase(phase);
  expect([taken(), world.tick]).toEqual(["save fixed load", 1]);
});

test("a system can run a phase in substeps", () => {
  const { world, log } = loggedWorld({ tickRate: 2 });
  world.schedule.addPhase("solve");
  const substeps = ({ dt }) => [1, 2].map(() => world.schedule.runPhase("solve", dt / 2));
  world.addSystems(
    system({ name: "solver", phase: "solve", run: ({ dt }) => log.push(dt) }),
    system({ name: "substeps", run: substeps }),
  );
  world.step();
  expect([log, world.tick]).toEqual([[0.25, 0.25], 1]);
});

test("a bad phase is refused, and adds nothing", () => {
  const { world, named } = loggedWorld();
  const add = (options) => () => world.schedule.addPhase("x", options);
  const backwards = { after: "postUpdate", before: "update" };
  refusal(add(backwards), "SCHEDULE_CYCLE", /: x → update → postUpdate → x$/);
  refusal(add({ after: "updat" }), "UNKNOWN_PHASE", /"updat", but this world has preStartup/);
  refusal(add({ loop: "fixed", after: "update" }), "INVALID_ARGUMENT", /in the frame loop/);
  refusal(add({ loop: "often" }), "INVALID_ARGUMENT", /must be one of/);
  refusal(() => world.schedule.addPhase("fixed"), "DUPLICATE_NAME");
  refusal(() => world.schedule.runPhase("x"), "UNKNOWN_PHASE");
  refusal(() => world.schedule.runPhase("fixed", Number.NaN), "INVALID_ARGUMENT");
  refusal(() => world.addSystems(named("a"), named("b", { phase: "x" })), "UNKNOWN_PHASE", /"b"/);
  expect(world.stats().systems).toBe(0);
});

test("priority comes after before and after, and before the order of adding", () => {
  const { world, named, taken } = loggedWorld();
  world.addSystems(named("low", { priority: -1 }), named("a"), named("b"));
  world.addSystems(named("waits", { priority: 9, after: "a" }), named("high", { priority: 1 }));
  world.step();
  expect(taken()).toBe("high a waits b low");
});

test("sets order their members, also through an empty set", () => {
  const { world, named, taken } = loggedWorld();
  world.addSystems(named("last", { after: "output" }), named("send", { sets: Output }));
  world.addSystems(named("read", { sets: [Input] }), named("first", { before: Input }));
  world.schedule.configureSet(Physics, { after: Input });
  world.schedule.configureSet(systemSet("physics"), { before: Output });
  world.step();
  expect(taken()).toBe("first read send last");
});

test("a cycle through sets or phases shows its path, and changes nothing", () => {
  const { world, named, taken } = loggedWorld();
  world.addSystems(named("a", { sets: Input }), named("b", { after: Input }));
  const configure = () => world.schedule.configureSet(Input, { after: "b" });
  refusal(configure, "SCHEDULE_CYCLE", /: set "input" → b → set "input"$/);
  world.addSystems(named("draw", { phase: "update", after: "a" }));
  const early = named("early", { phase: "preUpdate", after: "draw" });
  refusal(
    () => world.addSystems(early),
    "SCHEDULE_CYCLE",
    /draw \(in update\) → early \(in preUpdate\)/,
  );
  world.step();
  expect(taken()).toBe("a b draw");
  world.schedule.configureSet(Input, { before: "nobody" });
  for (const call of [() => world.step(), () => world.update(1), () => world.start()]) {
    refusal(call, "UNKNOWN_SYSTEM", /set "input" is ordered against "nobody"/);
  }
  expect([world.tick, world.droppedTime]).toEqual([1, 0]);
});

test("systems and sets that come and go one at a time are refused just when they form a cycle", () => {
  const NAMES = 40;
  const name = fc.nat(NAMES - 1);
  const few = fc.array(name, { maxLength: 2 });
  const calls = fc.array(fc.record({ name, before: few, after: few, set: fc.nat(12) }), {
    size: "+2",
  });
  // From 30 on a name is a set's. Its start is the node `~name`.
  const isSet = (it) => it >= 30;
  const startOf = (it) => (isSet(it) ? ~it : it);
  const hasCycle = (present) => {
    const isThere = (it) => isSet(it) || present.has(it);
    const edges = [...present.values()].flatMap(({ name, before, after, set }) => [
      ...before.filter(isThere).map((it) => [name, startOf(it)]),
      ...after.filter(isThere).map((it) => [it, startOf(name)]),
      ...(isSet(name) || set > 9
        ? []
        : [
            [~(30 + set), name],
            [name, 30 + set],
          ]),
    ]);
    for (let set = 30; set < NAMES; set++) edges.push([~set, set]);
    try {
      topologicalSort(edges.flat(), edges);
      return false;
    } catch {
      return true;
    }
  };
  const agrees = (given) => {
    const { world, named } = loggedWorld();
    const [present, systems] = [new Map(), new Map()];
    const reference = (it) => (isSet(it) ? systemSet(`${it}`) : `${it}`);
    for (const call of given) {
      if (systems.has(call.name)) world.removeSystems(systems.get(call.name));
      if (systems.delete(call.name)) present.delete(call.name);
      const rules = { before: call.before.map(reference), after: call.after.map(reference) };
      const make = () => {
        if (isSet(call.name)) return world.schedule.configureSet(reference(call.name), rules);
        const sets = call.set > 9 ? [] : reference(30 + call.set);
        const made = named(`${call.name}`, { ...rules, sets });
        world.addSystems(made);
        systems.set(call.name, made);
      };
      if (hasCycle(new Map(present).set(call.name, call))) refusal(make, "SCHEDULE_CYCLE");
      else {
        make();
        present.set(call.name, call);
      }
    }
  };
  fc.assert(fc.property(calls, agrees), { seed: 7, numRuns: 30 });
});

test("a cycle is found through a long chain that grew between two systems", () => {
  const { world, named } = loggedWorld();
  world.addSystems(named("0"), named("end", { after: "0", before: "late" }));
  for (let at = 1; at <= 300; at++)
    world.addSystems(named(`${at}`, { after: `${at - 1}`, before: "end" }));
  refusal(() => world.addSystems(named("late", { before: "150" })), "SCHEDULE_CYCLE");
  world.addSystems(named("late", { after: "150" }));
});

test("a system is refused whose phase contradicts what an older one asked of it", () => {
  const { world, named } = loggedWorld();
  world.addSystems(named("draw", { phase: "update", before: "input", after: "send" }));
  refusal(() => world.addSystems(named("input", { phase: "preUpdate" })), "SCHEDULE_CYCLE");
  refusal(() => world.addSystems(named("send", { phase: "postUpdate" })), "SCHEDULE_CYCLE");
  world.addSystems(named("input", { phase: "postUpdate" }), named("send", { phase: "preUpdate" }));
});

test("adding systems one at a time looks at each a fixed number of times", () => {
  const sets = ["early", "middle", "late"].map(systemSet);
  const looksFor = (count) => {
    const { world, named } = loggedWorld();
    let looks = 0;
    world.schedule.configureSet(sets[1], { after: sets[0], before: sets[2] });
    for (let at = 0; at < count; at++) {
      const made = named(`${at}`, { sets: sets[at % 3], after: at < 3 ? [] : `${at - 3}` });
      const { after } = made.placement;
      const get = () => ++looks && after;
      Object.defineProperty(made.placement, "after", { get });
      world.addSystems(made);
    }
    return looks;
  };
  expect(looksFor(1000) / looksFor(100)).toBeLessThan(20);
});

test("any order is that of picking the best system that may run next", () => {
  const small = fc.nat(7);
  const specs = fc.array(fc.record({ priority: fc.nat(2), rank: small, after: fc.array(small) }));
  const agrees = (given) => {
    const { world, named, log } = loggedWorld();
    const left = given.map(({ priority, rank, after }, at) => ({
      name: `${at}`,
      priority,
      after: after.filter((other) => given[other]?.rank < rank).map(String),
    }));
    world.addSystems(...left.map((it) => named(it.name, it)));
    world.step();
    const order = [];
    while (left.length > 0) {
      const ready = left.filter(({ after }) => after.every((name) => order.includes(name)));
      const best = ready.reduce((a, b) => (b.priority > a.priority ? b : a));
      order.push(left.splice(left.indexOf(best), 1)[0].name);
    }
    expect(log).toEqual(order);
  };
  fc.assert(fc.property(specs, agrees), { seed: 7 });
});
