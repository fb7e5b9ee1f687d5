// The systems of `fixtures/failures-log-1.bin`, which the release that wrote format 1 recorded.
import { component, system, t, World, write } from "colonnade";

export const Count = component("Count", { at: t.i32(), sum: t.i32() });

const counting = (name, options) =>
  system({
    name,
    query: [write(Count)],
    kernel(count) {
      count.sum = (count.sum * 3 + 1) % 1009;
    },
    ...options,
  });
const failing = (name, options) => system({ name, run: () => undefined.oops, ...options });

/** Fails in startup, in a kernel, in a condition, in an observer, in a substep and in a frame. */
export function openFailingGame() {
  const world = new World();
  const atTick = (n) => () => world.tick === n;
  function substep() {
    try {
      world.schedule.runPhase("substep");
    } catch {}
  }
  world.schedule.addPhase("substep");
  world.spawn(Count);
  world.addSystems(
    failing("set up", { phase: "startup" }),
    counting("after startup", { phase: "startup" }),
    system({
      name: "look up",
      query: [write(Count)],
      uses: { list: [1, 2] },
      kernel(count, { list, tick }) {
        count.at = list[tick === 2 ? 5 : 0];
      },
    }),
    counting("after a fault"),
    counting("moody", { runIf: () => world.tick !== 3 || undefined.oops }),
    system({ name: "substeps", run: substep, runIf: atTick(4) }),
    failing("in a substep", { phase: "substep" }),
    counting("after that", { phase: "substep" }),
    system({
      name: "watch",
      runIf: atTick(5),
      run: () => void world.on("change", Count, () => world.tick !== 6 || undefined.oops),
    }),
    counting("last"),
    failing("draw", { phase: "update", runIf: atTick(8) }),
    counting("send", { phase: "postUpdate" }),
  );
  return world;
}

export function playFailingGame(world) {
  while (world.tick < 10) {
    try {
      world.step();
    } catch {}
  }
}
