import { system } from "colonnade";

/**
 * Times whole ticks: commands, systems, history, encoding, and the writes to sockets.
 * The function gives the figures since it was last called.
 */
export function meter(arena) {
  const { world } = arena;
  let times = [];
  let began;
  const end = () => {
    if (began !== undefined) times.push(performance.now() - began);
    began = undefined;
  };
  const begin = () => {
    end();
    began = performance.now();
  };
  world.addSystems(
    // What a system gives is first in the next tick's queue.
    system({ name: "startMeter", run: () => world.commands.defer(begin) }),
    system({ name: "stopMeter", phase: "postUpdate", after: "send", run: end }),
  );

  const totals = () => [performance.now() / 1000, arena.bytesSent, world.droppedTime];
  let before = totals();
  return () => {
    const now = totals();
    const [seconds, bytes, droppedSeconds] = now.map((total, at) => total - before[at]);
    const figures = { times: Float64Array.from(times), seconds, bytes, droppedSeconds };
    [times, before] = [[], now];
    return figures;
  };
}
