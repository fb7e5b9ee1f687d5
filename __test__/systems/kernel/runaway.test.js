// A row that goes round its loops too often faults, and a thread that runs many such rows can end.
import { spawnSync } from "node:child_process";
import {
  component,
  Executor,
  event,
  explain,
  spatialIndex,
  system,
  t,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { root } from "../../support/child.js";
import { refusal } from "../../support/fixtures.js";
import { isNative, onThreads } from "../../support/hosts.js";
import { onEveryBackEnd } from "./back-ends.js";
import { fromSource } from "./harness.js";

const LIMIT = 10_000_000;
const Job = component(
  "Job",
  { goal: t.f64(), rounds: t.f64(), done: t.u8() },
  {
    methods: {
      work() {
        for (let at = 0; at < this.goal; at++) this.rounds++;
      },
    },
  },
);
const Place = component("Place", { x: t.f32(), y: t.f32() });
const Grid = spatialIndex("Grid", { position: Place, cellSize: 1 });
const Ping = event("Ping");

function spin(job) {
  for (let at = 0; at < job.goal; at++) job.rounds++;
}

/** Steps a world with an entity for each goal, all in one place. The first stuck one must fault. */
function run(source, goals, { executor, precision, stuck = Infinity } = {}) {
  const world = new World({ executor });
  const subject = system({
    name: "subject",
    query: [write(Job)],
    uses: { spin, Grid, Ping },
    precision,
    kernel: fromSource(`(job, { spin, Grid, Ping }) => {\n${source}\njob.done = 1; }`),
  });
  world.addSystems(subject);
  const entities = goals.map((goal) => world.spawn(Job({ goal }), Place));
  const culprit = `at entity ${entities[goals.indexOf(stuck)]}: this loop`;
  const { message } = refusal(() => world.step(), "KERNEL_FAULT", culprit);
  const [rounds, done] = [Job.rounds, Job.done].map((it) => [...world.gather(entities, it)]);
  const explanation = explain(world, subject);
  world.dispose();
  return { rounds, done, message, explanation };
}

test("a row may make exactly the stated rounds, and one that faults keeps its writes", () => {
  const goals = [3, LIMIT, LIMIT + 1, 0, Infinity, 7, 1, 2, 5];
  onEveryBackEnd(() => {
    const result = run("spin(job);", goals, { stuck: LIMIT + 1 });
    expect(result.rounds).toEqual(goals.map((goal) => Math.min(goal, LIMIT + 1)));
    expect(result.done).toEqual(goals.map((goal) => Number(goal <= LIMIT)));
    expect(result.message).toContain(`passed the ${LIMIT} rounds`);
    expect(result.message).toContain("for (let at = 0; at < job.goal; at++)");
    return result;
  });
});

test.each([
  "while (job.rounds < job.goal) job.rounds++;",
  "do job.rounds++; while (job.rounds < job.goal);",
  "for (;;) if (++job.rounds >= job.goal) break;",
  "for (;;) { if (++job.rounds < job.goal) continue; job.done = 1; return; }",
  "job.rounds = (() => { for (let n = 0; ; n++) if (n >= job.goal) return n; })();",
  "let unused = 0; while (unused < job.goal) unused++;",
  "job.work();",
  "for (let i = 0; i < 1000; i++) spin(job);",
  "for (let i = 0; i < job.goal; i++) for (let j = 0; j < 1000; j++) job.rounds++;",
  "outer: while (job.rounds < job.goal) for (const step of [1, 2]) { job.rounds += step; continue outer; }",
  "for (let i = 0; i < 5; i++) { job.rounds++; if (job.goal > 9) i--; }",
  "if (job.goal > 9) for (let i = 0; i < 1e15; i++) job.rounds++;",
  "if (job.goal > 9) for (let i = 2 ** 53 - 2; i < 2 ** 53 + 8; i++) job.rounds++;",
  "if (job.goal > 9) for (let i = 0; i < 5; i--) job.rounds++;",
  "for (let i = 0; i < 5; i += job.goal > 9 ? 0 : 1) job.rounds++;",
  "for (let i = 0; !(i >= job.goal * 0); i++) job.rounds++;",
  "if (job.goal > 9) for (let i = 0; i < 1e5; i++) for (let j = 0; j < 1e5; j++) job.rounds++;",
  "for (const near of Grid.within(0, 0, 1)) spin(job);",
  "Grid.count(0, 0, 1, { where: () => (spin(job), true) });",
  "Grid.nearest(0, 0, 1, { where: () => (spin(job), false) });",
])("only the stuck row stops, alike on every back end: %s", (source) => {
  const goals = [1, 2, 3, Infinity, 4, 5, 6, 7, 8];
  let expected;
  onEveryBackEnd(() => {
    const { explanation, ...result } = run(source, goals);
    expected ??= result;
    expect(result).toEqual(expected);
    expect(result.done).toEqual(goals.map((goal) => Number(goal < Infinity)));
    expect(result.rounds[3]).toBeLessThanOrEqual(LIMIT + 1);
    return { explanation };
  });
});

test("loops that follow each other share the row's rounds", () => {
  const stuck = 0.6 * LIMIT;
  const { rounds } = run("spin(job); job.work();", [0.5 * LIMIT, stuck], { stuck });
  expect(rounds).toEqual([LIMIT, LIMIT + 1]);
});

test("in single precision, a counter that stalls faults though its bounds are constant", () => {
  const source =
    "if (job.goal > 9) for (let at = 2 ** 22 - 1; at < 2 ** 22 + 9; at += 0.25) job.done = 0;";
  onEveryBackEnd(() => run(source, [1, Infinity, 2, 3, 4, 5, 6, 7], { precision: "f32" }));
});

test.each(["Ping.emit();", "job.done = Grid.count(0, 0, 1);"])("%s counts as 64 rounds", (call) => {
  const { rounds } = run(`while (job.rounds < job.goal) { job.rounds++; ${call} }`, [Infinity]);
  expect(rounds).toEqual([Math.ceil(LIMIT / 65)]);
});

if (isNative)
  test("the result is the same on any number of threads", () => {
    const goals = Array.from({ length: 20_000 }, (_, at) =>
      at % 7001 === 7000 ? Infinity : at % 9,
    );
    const [alone, ...others] = [1, 2, 5].map((threads) => {
      const executor = new Executor({ threads });
      const result = run("spin(job);", goals, { executor });
      expect(executor.stats().parallelBatches).toBe(Number(threads > 1));
      return result;
    });
    expect(alone.done).toEqual(goals.map((goal) => Number(goal < Infinity)));
    expect(others).toEqual([alone, alone]);
  });

// Each would take hours.
test.each(
  onThreads([
    [1, "await worker.terminate()", "while (it.angle > 4) it.angle -= 6"],
    [3, "await worker.terminate()", "while (it.angle > 4) it.angle -= 6"],
    [3, "process.exit()", "while (it.angle > 4) it.angle -= 6"],
    [3, "await worker.terminate()", "for (let i = 0; i < 5e6; i++) it.angle -= 6"],
  ]),
)("a worker with a million slow rows on %i threads ends at `%s`: %s", (threads, end, loop) => {
  const worker = `import("colonnade").then(async ({ component, Executor, system, t, World, write }) => {
    const Turn = component("Turn", { angle: t.f32() });
    const world = new World({ executor: new Executor({ threads: ${threads} }) });
    world.addSystems(system({ name: "wrap", query: [write(Turn)], kernel(it) { ${loop} } }));
    world.spawnMany(1_000_000, Turn({ angle: 1e9 }));
    (await import("node:worker_threads")).parentPort.postMessage(0);
    world.step();
  })`;
  const source = `import { once } from "node:events";
    import { setTimeout as sleep } from "node:timers/promises";
    import { Worker } from "node:worker_threads";
    const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
    await once(worker, "message");
    await sleep(200);
    ${end};`;
  const options = { cwd: root, input: source, timeout: 50_000, killSignal: "SIGKILL" };
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module"], options);
  expect([status, String(stderr)]).toEqual([0, ""]);
});
