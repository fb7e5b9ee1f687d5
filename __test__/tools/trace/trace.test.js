import { component, Executor, event, sortBy, system, World, write } from "colonnade";
import { TraceRecorder, toChromeTrace, trace } from "colonnade/trace";
import { afterEach, expect, test, vi } from "vitest";
import { fail } from "../../schedule/logging.js";
import { runModule } from "../../support/child.js";
import { Frozen, Health, Position, refusal, Velocity } from "../../support/fixtures.js";
import { isNative } from "../../support/hosts.js";

afterEach(() => vi.restoreAllMocks());

const Hit = event("Hit");
const idle = (name, options) => system({ name, run() {}, ...options });

function traced(...systems) {
  const [world, recorder] = [new World(), new TraceRecorder()];
  world.addSystems(...systems);
  return { world, recorder, stop: trace(world, recorder) };
}

/** The main thread's spans, indented by depth. */
const outline = (recorder) =>
  recorder
    .spans()
    .filter(({ thread }) => thread === "main")
    .map(({ depth, kind, name, count }) => `${" ".repeat(depth)}${kind} ${name} ${count}`);

/** The format's rules for the events in use, and the one by which viewers drop a slice. */
function checkChromeFormat(json) {
  const { traceEvents } = JSON.parse(json);
  const names = traceEvents.filter(({ ph, name }) => ph === "M" && name === "thread_name");
  const ends = new Map(names.map(({ tid }) => [tid, []]));
  for (const { name, cat, ph, s, ts, dur = 0, pid, tid } of traceEvents) {
    expect([name, cat, ts, pid].map((it) => typeof it).join()).toBe("string,string,number,number");
    expect(["M", "X", "i t"]).toContain(s ? `${ph} ${s}` : ph);
    if (ph === "M") continue;
    const [from, open] = [Math.round(ts * 1000), ends.get(tid)];
    const to = from + Math.round(dur * 1000);
    while (open.at(-1) <= from) open.pop();
    expect(to).toBeGreaterThanOrEqual(from);
    expect(to, `${name} ends inside what holds it`).toBeLessThanOrEqual(open.at(-1) ?? to);
    open.push(to);
  }
  return { traceEvents, threads: names.map(({ args }) => args.name) };
}

test("phases, systems, flushes, observers and events nest as they ran", () => {
  const { world, recorder } = traced(
    idle("setup", { phase: "startup" }),
    system({
      name: "freeze",
      query: [write(Health)],
      uses: { Frozen, Hit },
      kernel(health, { entity, Frozen, Hit }) {
        health.now--;
        Hit.emit();
        Frozen.add(entity);
      },
    }),
    idle("skipped", { runIf: () => false }),
    idle("draw", { phase: "update" }),
    idle("send", { phase: "postUpdate" }),
  );
  world.spawnMany(2, Health);
  world.on("add", Frozen, function shiver() {});
  world.on("change", Health, function bleed() {});
  world.step();
  const lines = outline(recorder);
  expect(lines.slice(lines.indexOf("phase startup 1")).filter((it) => !/compare/.test(it))).toEqual(
    [
      "phase startup 1",
      " system setup 1",
      "tick tick 1",
      " phase fixed 1",
      "  system freeze 1",
      "   event Hit 2",
      "   flush queued changes 2",
      '    observer the observer shiver of "add" on the tag Frozen 1',
      '    observer the observer shiver of "add" on the tag Frozen 1',
      '  observer the observer bleed of "change" on the component Health 2',
      "frame frame 1",
      " phase update 1",
      "  system draw 1",
      " phase postUpdate 1",
      "  system send 1",
    ],
  );
  expect(lines).toContain("  flush compare Health 1");
  checkChromeFormat(toChromeTrace(recorder.spans()));
});

test("a span has the clock's times, and is exported in microseconds", () => {
  let now = 100;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const taking = (name, time) => system({ name, run: () => (now += time) });
  const { world, recorder } = traced(taking('日本 "a"', 2), taking("b", 0.5));
  world.update(2 / 60);
  const second = recorder.spans().filter(({ tick }) => tick === 1);
  expect(second.map(({ name, start, duration }) => [name, start, duration])).toEqual([
    ["tick", 102.5, 2.5],
    ["fixed", 102.5, 2.5],
    ['日本 "a"', 102.5, 2],
    ["b", 104.5, 0.5],
  ]);
  expect(checkChromeFormat(toChromeTrace(second)).traceEvents.at(-2)).toEqual({
    name: '日本 "a"',
    cat: "system",
    ph: "X",
    ts: 102_500,
    dur: 2000,
    pid: process.pid,
    tid: 1,
    args: { tick: 1, count: 1 },
  });
});

if (isNative)
  test("kernels stay in one batch, with a span each and work for each thread", () => {
    const Unused = component("Unused", ["n"]);
    const executor = new Executor({ threads: 2 });
    const [world, recorder] = [new World({ executor }), new TraceRecorder()];
    world.addSystems(
      system({ name: "none", query: [write(Unused)], kernel: (it) => it.n++ }),
      system({ name: "push", query: [write(Velocity)], kernel: (v) => (v.x = Math.sin(v.x) + 1) }),
      system({ name: "move", query: [write(Position), Velocity], kernel: (p, v) => (p.x += v.x) }),
    );
    world.spawnMany(100_000, Position, Velocity);
    trace(world, recorder);
    do world.step();
    while (executor.stats().poolTasks === 0 || world.tick < 3);
    expect(executor.stats().batches).toBe(world.tick);

    const spans = recorder.spans();
    const namesOf = (kind, tick) =>
      spans.filter((it) => it.kind === kind && it.tick === tick).map(({ name }) => name);
    expect(namesOf("system", 2)).toEqual(["none", "push", "move"]);
    expect(new Set(namesOf("work", 2))).toEqual(new Set(["push", "move"]));
    expect(spans.find(({ name }) => name === "none").duration).toBe(0);
    const { threads } = checkChromeFormat(toChromeTrace(spans));
    expect(threads).toContain("executor 1");
  });

test("a kernel over picked rows, runSystem and a nested runPhase are traced", () => {
  const query = [write(Health), sortBy(Health.now)];
  const sorted = system({ name: "sorted", query, kernel: (it) => it.now++ });
  const { world, recorder } = traced(
    system({ name: "outer", run: () => world.schedule.runPhase("sub") }),
    system({ name: "last", run: () => world.runSystem(sorted) }),
  );
  world.schedule.addPhase("sub");
  world.addSystems(idle("inner", { phase: "sub" }));
  world.spawnMany(1000, Health);
  world.step();
  expect(outline(recorder).slice(2)).toEqual([
    "  system outer 1",
    "   phase sub 1",
    "    system inner 1",
    "  system last 1",
    "   system sorted 1",
  ]);
  expect(recorder.spans().find(({ kind }) => kind === "work").name).toBe("sorted");
});

test.each([
  ["SYSTEM_FAILED", { run: fail }],
  ["KERNEL_FAULT", { query: [Health], uses: { l: [1] }, kernel: (h, { l }) => l[h.now] + 1 }],
])("a step that ends in %s is traced, and leaves nothing open", (code, body) => {
  const { world, recorder } = traced(system({ name: "bad", ...body }), idle("next"));
  world.spawn(Health);
  for (const _ of [0, 1]) refusal(() => world.step(), code);
  const once = ["tick tick 1", " phase fixed 1", "  system bad 1", "  system next 1"];
  expect(outline(recorder)).toEqual([...once, ...once]);
});

test("it is switched on and off at any time, and off it reads no clock", () => {
  const [world, recorder] = [new World(), new TraceRecorder()];
  let stop;
  const run = ({ tick }) => {
    if (tick === 0) stop = trace(world, recorder);
    if (tick === 2) stop();
  };
  world.addSystems(system({ name: "switch", run }));
  for (let tick = 0; tick < 3; tick++) world.step();
  stop();
  expect(recorder.spans().map(({ tick }) => tick)).toEqual([1, 1, 1]);
  const clock = vi.spyOn(performance, "now");
  world.step();
  world.runSystem(idle("alone"));
  expect(clock).not.toHaveBeenCalled();
});

test("each sink gets every span, whatever another does", () => {
  const { world, recorder } = traced();
  const calls = [];
  const stopBad = trace(world, fail);
  trace(world, (spans) => calls.push(spans.map(({ name }) => name)));
  refusal(() => world.step(), "PLUGIN_FAILED", /trace/);
  stopBad();
  world.emit(Hit);
  world.dispose();
  expect(calls).toEqual([["tick"], ["Hit"]]);
  expect(recorder.spans()).toHaveLength(2);
  refusal(() => trace(world, recorder), "WORLD_DISPOSED");
});

test("a flood of observers is cut short, and crowds out no system", () => {
  const flood = ({ world }) => {
    for (let at = 0; at < 20_000; at++) world.spawn(Frozen);
  };
  const { world, recorder } = traced(system({ name: "flood", run: flood }), idle("after"));
  world.on("add", Frozen, () => {});
  world.step();
  expect([recorder.spans().length, recorder.dropped]).toEqual([16_384 + 4, 20_000 - 16_384]);
  expect(recorder.spans().at(-1)).toMatchObject({ name: "after", depth: 2 });
});

test("a world that never steps keeps a bounded number", () => {
  const { world, recorder, stop } = traced();
  const alone = idle("alone");
  for (let at = 0; at < 33_000; at++) world.runSystem(alone);
  stop();
  expect([recorder.spans().length, recorder.dropped]).toEqual([32_768, 232]);
});

test("a recorder keeps the newest", () => {
  const [world, recorder] = [new World(), new TraceRecorder({ capacity: 3 })];
  trace(world, recorder);
  for (let tick = 0; tick < 8; tick++) world.step();
  expect([recorder.spans().map(({ tick }) => tick), recorder.dropped]).toEqual([[5, 6, 7], 5]);
  recorder.clear();
  expect([recorder.spans(), recorder.dropped]).toEqual([[], 0]);
});

test("bad arguments are refused", () => {
  refusal(() => trace({}, () => {}), "INVALID_ARGUMENT", /world/);
  refusal(() => trace(new World(), []), "INVALID_ARGUMENT", /sink/);
  refusal(() => new TraceRecorder({ capacity: 0 }), "INVALID_ARGUMENT", /capacity/);
  refusal(() => toChromeTrace(new TraceRecorder()), "INVALID_ARGUMENT", /spans\(\)/);
});

test("the main entry point loads none of the tools", () => {
  const source = `
    import { Session } from "node:inspector";
    const session = new Session();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => console.log(params.url));
    await import("colonnade");
    session.post("Debugger.enable");`;
  const loaded = runModule(source);
  expect(loaded).toMatch(/dist\/world\//);
  expect(loaded).not.toMatch(/dist\/(trace|workers)\//);
});
