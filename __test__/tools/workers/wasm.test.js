import { readFileSync } from "node:fs";
import asc from "assemblyscript/asc";
import { changed, component, optional, system, t, World, write } from "colonnade";
import { attachWorkers } from "colonnade/workers";
import { describe, expect, test } from "vitest";
import loadWabt from "wabt";
import { runOnDeno } from "../../support/child.js";
import { refusal } from "../../support/fixtures.js";
import {
  Health,
  healthWorld,
  motionOf,
  Position,
  parallel,
  populate,
  Velocity,
  Wind,
} from "./scene.js";

const read = (name) => readFileSync(new URL(`./bodies/${name}`, import.meta.url), "utf8");
const wabt = await loadWabt();
const assemble = (text) => wabt.parseWat("test.wat", text).toBinary({}).buffer;
const wat = (text) => new WebAssembly.Module(assemble(`(module ${text})`));

async function compileAssemblyScript(source) {
  const { binary, error, stderr } = await asc.compileString(source, { runtime: "stub" });
  if (error) throw new Error(stderr.toString());
  return binary;
}

const binaries = {
  wabt: assemble(read("move.wat")),
  AssemblyScript: await compileAssemblyScript(read("move.assemblyscript")),
};
const motion = (drag = 0.5) => ({
  query: [write(Position), optional(Velocity)],
  uses: { drag, wind: Wind },
});

describe.each(Object.keys(binaries))("a module from %s", (toolchain) => {
  test.each([0, 2])("equals each, with %i workers", async (count) => {
    function each(p, v, { dt, drag, wind }) {
      if (v === null) return;
      p.x += v.x * drag * dt;
      p.y += v.y * wind.x * dt;
    }
    const [world, oracle] = [new World(), new World()];
    const module = new WebAssembly.Module(binaries[toolchain]);
    world.addSystems(parallel("move", { module, ...motion() }));
    oracle.addSystems(system({ name: "move", ...motion(), each }));
    if (count > 0) await attachWorkers(world, { count });
    const [found, wanted] = [world, oracle].map((it) => {
      const reader = it.reader(changed(Position));
      for (const rows of [1, 100_000]) {
        populate(it, rows);
        reader.each(() => {});
        it.set(Wind, { x: rows });
        it.step();
      }
      return [motionOf(it), reader.count];
    });
    expect(found).toEqual(wanted);
    world.dispose();
  });
});

test("a module runs on Deno's workers too", () => {
  const source = `
    import { optional, World, write } from "colonnade";
    import { attachWorkers } from "colonnade/workers";
    import { Position, parallel, Velocity, Wind } from ${JSON.stringify(new URL("./scene.js", import.meta.url))};
    const module = new WebAssembly.Module(new Uint8Array([${binaries.wabt}]));
    const world = new World({ tickRate: 2 });
    const query = [write(Position), optional(Velocity)];
    world.addSystems(parallel("move", { module, query, uses: { drag: 3, wind: Wind } }));
    await attachWorkers(world, { count: 2 });
    const entities = world.spawnMany(1000, Position, Velocity({ x: 4 }));
    world.step();
    console.log(String([...new Set(world.gather(entities, Position.x))]));`;
  expect(runOnDeno(source)).toBe("6");
});

test("narrow and wide fields are laid out by their own width, and text has no address", () => {
  const Wide = component("Wide", { label: t.string(), small: t.u8(), pair: t.tuple(t.f64(), 2) });
  const module = wat(`(memory (export "memory") 1)
    (func (export "fill") (param $label i32) (param $small i32) (param $pair i32) (param $count i32)
      (param $dt f64) (param $tick f64)
      (if (local.get $label) (then unreachable))
      (i32.store8 offset=1 (local.get $small) (local.get $count))
      (f64.store offset=16 (local.get $pair) (local.get $dt))
      (f64.store offset=24 (local.get $pair) (local.get $tick)))`);
  const world = new World({ tickRate: 4 });
  world.addSystems(parallel("fill", { module, query: [write(Wide)] }));
  const entities = world.spawnMany(3, Wide);
  world.update(0.5);
  const untouched = { label: "", small: 0, pair: [0, 0] };
  const written = { label: "", small: 3, pair: [0.25, 1] };
  expect(Array.from(entities, (it) => world.get(it, Wide))).toEqual([
    untouched,
    written,
    untouched,
  ]);
});

test("a trap or an abort is the system's error, and its tile is not copied back", async () => {
  const module = wat(`(memory (export "memory") 1)
    (func (export "trap") (param i32 i32) (i32.store (local.get 0) (i32.const 7)) unreachable)`);
  const { world, entities } = healthWorld("trap", 10, { module });
  refusal(() => world.step(), "SYSTEM_FAILED", /unreachable/);
  await attachWorkers(world, { count: 1 });
  refusal(() => world.step(), "SYSTEM_FAILED", /unreachable/);
  expect(world.get(entities[0], Health.now)).toBe(100);
  populate(world, 1);
  const aborting = { module: new WebAssembly.Module(binaries.AssemblyScript), ...motion(-1) };
  refusal(() => world.runSystem(parallel("move", aborting)), "SYSTEM_FAILED", /aborted at line 10/);
  world.dispose();
});

test("an endless loop on a worker times out", async () => {
  const module = wat(
    '(memory (export "memory") 1) (func (export "spin") (param i32 i32) (loop (br 0)))',
  );
  const { world } = healthWorld("spin", 10, { module });
  const workers = await attachWorkers(world, { count: 1, timeout: 500 });
  refusal(() => world.step(), "WORLD_HALTED", /timeout/);
  await workers.close();
});

const [MEMORY, BODY] = ['(memory (export "memory") 1)', '(func (export "f") (param i32 i32))'];
test.each([
  [BODY, /export its memory/],
  [MEMORY, /exports no function "f"/],
  [`(import "wasi" "clock" (func)) ${MEMORY} ${BODY}`, /imports wasi.clock/],
  [
    `${MEMORY} (func (export "f") (param i32))`,
    /has 1 parameters .* 1 addresses .Health.now., then count/,
  ],
  [`${MEMORY} (func (export "f") (param i32 i32 f64 f64 f64))`, /has 5 parameters/],
  [`(memory (export "memory") 1 1) ${BODY}`, /memory that can grow/],
  [
    `${MEMORY} ${BODY} (func (export "reserve") (param i32) (result i32) (i32.const -8))`,
    /must give room.*no room/,
  ],
  [`${MEMORY} ${BODY} (func $start unreachable) (start $start)`, /unreachable/],
])("a module that breaks the contract is refused: %s", (text, message) => {
  refusal(() => healthWorld("f", 1, { module: wat(text) }), "INVALID_DEFINITION", message);
});

test("a list cannot be passed", () => {
  const options = { module: wat(MEMORY + BODY), uses: { list: [1] } };
  refusal(() => parallel("f", options), "INVALID_DEFINITION", /uses.list/);
});
