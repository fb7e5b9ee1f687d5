// The back ends that this CPU has, of which users only ever get the widest.
import assert from "node:assert/strict";
import { component, explain, system, t, World, write } from "colonnade";
import { addon } from "../../../dist/host/addon.js";

const { Kernel } = addon;

function widestLanes() {
  const query = [write(component("Probe", { n: t.f32() }))];
  const probe = system({ name: "probe", query, kernel: (it) => void it.n++ });
  const world = new World();
  world.addSystems(probe);
  const { lanes } = explain(world, probe);
  world.dispose();
  return lanes;
}

export const WIDEST = widestLanes();

/**
 * Calls `run` for each back end that takes the kernel which it adds, and gives its first result.
 * That has the kernel's `explanation`.
 */
export function onEveryBackEnd(run) {
  const first = run();
  try {
    for (const lanes of [4, 1].filter((lanes) => lanes < first.explanation.lanes)) {
      Kernel.limitLanes(lanes);
      assert.equal(run().explanation.lanes, lanes);
    }
  } finally {
    Kernel.limitLanes(undefined);
  }
  return first;
}
