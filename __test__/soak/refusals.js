// Gives each hungry operation more and more headroom under the cap, until it gets through.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Executor, isEcsError, World } from "colonnade";
import { allocateExchange } from "../../dist/host/allocate.js";
import { isNative } from "../support/hosts.js";
import { bystander, movingWorld } from "./body.js";
import { OPERATIONS } from "./hungry.js";

const MIB = 2 ** 20;
/** V8 needs some for itself. */
const LEAST_HEADROOM = 24 * MIB;
/** Below this much, every large request is refused. */
const MARGIN = 32 * MIB;

const numberIn = (file, pattern) => Number(pattern.exec(readFileSync(file, "utf8"))[1]);
const held = new Set();

/** A retired block counts against the cap until its finalizer has run. */
async function collect() {
  globalThis.gc();
  await setImmediate();
  // This waits until the buffers of the first collection are freed.
  globalThis.gc();
}

const freeBytes = () =>
  numberIn("/proc/self/limits", /Max data size\s+(\d+)/) -
  numberIn("/proc/self/status", /VmData:\s+(\d+)/) * 1024;

/** Runs `work` while all but `headroom` is taken by buffers whose pages are never touched. */
async function squeezed(headroom, work) {
  await collect();
  await (isNative ? fillProcess : fillHeap)(headroom);
  try {
    return work();
  } finally {
    held.clear();
    await collect();
  }
}

function fillProcess(headroom) {
  // Making a vast buffer starts a collection, which frees more.
  for (let free = freeBytes(); free > headroom + MIB; free = freeBytes())
    held.add(new ArrayBuffer(free - headroom));
}

/** The runner caps WebAssembly's memory. The headroom is in one piece. */
async function fillHeap(headroom) {
  const take = (bytes) => attempt(() => allocateExchange(Uint8Array, bytes)).result;
  const spare = [take(headroom)];
  for (const bytes of [16 * MIB, MIB / 4])
    for (let it = take(bytes); it; it = take(bytes)) held.add(it);
  spare.pop();
  await collect();
  await setImmediate();
}

/** What `run` gave, or the refusal that it met, which a system or an observer may have wrapped. */
function attempt(run) {
  try {
    return { result: run() };
  } catch (thrown) {
    assert.ok(isEcsError(thrown), thrown);
    return { refusal: isEcsError(thrown.cause) ? thrown.cause : thrown };
  }
}

async function sweep(name, { prepare, mayLose, share = 1 }, count, growth) {
  const start = () => {
    const { world, run, digest = (result) => result } = prepare(Math.ceil(count * share));
    return { world, run, digest, hash: world.hash() };
  };
  const unhindered = start();
  const expected = unhindered.digest(unhindered.run());
  unhindered.world.dispose();
  await collect();

  const [check, neighbour] = [bystander(), movingWorld(1000)];
  const met = { OUT_OF_MEMORY: 0, WORLD_LOST: 0 };
  let subject = start();
  for (let headroom = LEAST_HEADROOM; ; ) {
    const { world, run, digest, hash } = subject;
    const { result, refusal } = await squeezed(headroom, () => {
      const outcome = attempt(run);
      neighbour.step();
      return outcome;
    });
    if (refusal === undefined) {
      assert.deepEqual(digest(result), expected, `${name}: a refusal left a trace`);
      break;
    }
    assert.ok(refusal.code in met, refusal);
    met[refusal.code]++;
    if (refusal.code === "WORLD_LOST") {
      assert.ok(mayLose, `${name} lost its world`);
      for (const call of ["step", "spawn", "snapshot"])
        assert.throws(() => world[call](), { code: "WORLD_LOST" });
      world.dispose();
      subject = start();
    } else {
      assert.equal(world.hash(), hash, `${name} was refused, and changed its world`);
    }
    headroom = MARGIN + Math.ceil(Math.max(2 * MIB, (headroom - MARGIN) * growth));
  }
  // JavaScript's own arrays lie outside WebAssembly's memory.
  assert.ok(!isNative || met.OUT_OF_MEMORY + met.WORLD_LOST > 0, `${name} was never refused`);
  check();
  subject.world.dispose();
  neighbour.dispose();
  return met;
}

/** At full scale single lists are larger than the margin, so one that cannot be refused is fatal. */
export async function sweepAll(scale) {
  const [count, growth] = scale < 1 ? [300_000, 4] : [4_000_000, 2.5];
  const all = [];
  for (const [name, it] of Object.entries(OPERATIONS))
    all.push(await sweep(name, it, count, growth));
  const [refused, lost] = ["OUT_OF_MEMORY", "WORLD_LOST"].map((code) =>
    all.reduce((sum, met) => sum + met[code], 0),
  );
  assert.ok(lost > 0);
  return `${all.length} operations were refused ${refused} times, and lost their world ${lost} times`;
}

/** It must come before any world of its process, so that the shared pool has yet to start. */
export async function refuseThreads() {
  const codeOf = (make) => attempt(make).refusal?.code;
  const shared = await squeezed(LEAST_HEADROOM, () => codeOf(() => new World()));
  assert.equal(shared, availableParallelism() > 1 ? "OUT_OF_MEMORY" : undefined);
  const check = bystander();
  const own = await squeezed(100 * MIB, () => codeOf(() => new Executor({ threads: 256 })));
  assert.equal(own, "OUT_OF_MEMORY");
  assert.equal(new Executor({ threads: 256 }).threads, 256);
  check();
  return "the shared pool and one of 256 threads were refused, and started once there was room";
}
