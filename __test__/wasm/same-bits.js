// What every host must agree on. It runs on Node and in browsers, and its results survive JSON.
import { component, host, math, record, replay, system, t, World, write } from "colonnade";
import { giveInput, openGame, play, step } from "../timeline/snapshot/game.js";
import { openSiege, playSiege } from "../timeline/snapshot/siege.js";

const Odd = component("Odd", { single: t.f32(), double: t.f64(), sign: t.i8() });

/** CPUs and JavaScript engines each have NaNs of their own. */
function oddNumbers(kind) {
  const world = new World();
  const values = [0, -0, -1, 0.3, 1e-310, 7e22, Infinity, -Infinity, Number.NaN];
  for (const double of values) for (const single of values) world.spawn(Odd({ double, single }));
  const body = (it, { math }) => {
    const mixed = Math.sqrt(it.single) + it.double * it.single - it.double / it.single;
    it.sign = Math.sign(Math.max(-mixed, it.single)) + Math.round(mixed);
    it.single = math.sin(it.double) + math.atan2(it.single, it.double) + math.exp(-mixed);
    it.double = -math.pow(it.double, mixed) % 3;
  };
  world.addSystems(system({ name: "odd", query: [write(Odd)], uses: { math }, [kind]: body }));
  return [1, 2, 3].map(() => {
    world.step();
    return String(world.hash());
  });
}

export function produce() {
  const { world } = openGame(0);
  const recording = record(world);
  while (world.tick < 30) {
    giveInput(0, world, world.commands);
    step(world);
  }
  const { world: siege } = openSiege();
  while (siege.tick < 10) siege.step();
  return {
    games: [0, 1, 2, 3, 4].map((seed) => play(seed)),
    sieges: ["kernel", "each"].map((kind) => playSiege({ kind })),
    oddNumbers: ["kernel", "each"].map(oddNumbers),
    log: [...recording.stop()],
    snapshot: [...siege.snapshot({ history: true })],
  };
}

/** Goes on from what another host has stored. */
export function consume({ log, snapshot }) {
  const [{ world }, { world: siege, past }] = [openGame(0), openSiege()];
  const { ticks } = replay(world, Uint8Array.from(log));
  siege.restore(Uint8Array.from(snapshot));
  past.rollback(7);
  while (siege.tick < 20) siege.step();
  return [ticks, String(world.hash()), String(siege.hash())];
}

export const report = (stored) => ({ host, produced: produce(), consumed: consume(stored) });
