// Each argument and option of a right call is replaced in turn by each kind of wrong value.
import { setImmediate } from "node:timers/promises";
import { isEcsError, tag } from "colonnade";
import { expect, test } from "vitest";
import { checkInvariants } from "../support/invariants.js";
import { CALLS, scene } from "./calls.js";

function detached(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

const WRONG = {
  undefined: undefined,
  null: null,
  true: true,
  NaN: Number.NaN,
  negative: -1,
  fraction: 0.5,
  huge: 2 ** 53,
  bigint: 1n,
  text: "x",
  symbol: Symbol("wrong"),
  function: () => {},
  "no prototype": Object.create(null),
  frozen: Object.freeze({}),
  holes: new Array(2),
  bigints: new BigInt64Array(1),
  DataView: new DataView(new ArrayBuffer(8)),
  map: Object.freeze(new Map([["x", 1]])),
  "detached buffer": detached(new Uint8Array(8)).buffer,
  "detached bytes": detached(new Uint8Array(8)),
  "detached doubles": detached(new Float64Array(2)),
  "detached DataView": detached(new DataView(new ArrayBuffer(8))),
};

const hasParts = (value) =>
  Array.isArray(value) || (value?.constructor === Object && !Object.isFrozen(value));
const pathsIn = (value) =>
  Object.entries(value).flatMap(([key, part]) => [
    [key],
    ...(hasParts(part) ? pathsIn(part).map((rest) => [key, ...rest]) : []),
  ]);
const replacing = (value, [key, ...rest], wrong) =>
  Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: rest.length > 0 ? replacing(value[key], rest, wrong) : wrong,
  });

/** What is amiss when `call` has met a wrong value, if anything is. */
function faultOf(world, call) {
  const hash = world.hash();
  try {
    call();
  } catch (thrown) {
    const error = isEcsError(thrown, "SYSTEM_FAILED") ? thrown.cause : thrown;
    if (!isEcsError(error) || error.code === "INTERNAL") return error.stack;
    if (world.hash() !== hash) return "it was refused, and changed the world";
  }
  checkInvariants(world);
  return undefined;
}

async function faultsOf(list, around) {
  const faults = [];
  for (const at of list(scene()).keys()) {
    const [owner, name, ...right] = list(scene())[at];
    owner[name](...right);
    for (const path of pathsIn(right)) {
      for (const [label, wrong] of Object.entries(WRONG)) {
        const fresh = scene();
        const [owner, , ...given] = list(fresh)[at];
        const call = () => owner[name](...replacing(given, path, wrong));
        const fault = faultOf(fresh.world, () => around(fresh, call));
        if (fault) faults.push(`${name} with ${label} at ${path.join(".")}: ${fault}`);
        fresh.world.dispose();
      }
    }
    await setImmediate();
  }
  return faults;
}

test.each(Object.keys(CALLS))("%s: a refusal is an EcsError and changes nothing", async (group) => {
  expect(await faultsOf(CALLS[group], (_, call) => call())).toEqual([]);
});

test("so too in a walk, behind a queued change", async () => {
  const Absent = tag("Absent");
  const inWalk = ({ world, e }, call) =>
    world.query().each((entity) => {
      if (entity !== e) return;
      world.remove(e, Absent);
      call();
    });
  expect(await faultsOf(CALLS.entities, inWalk)).toEqual([]);
});
