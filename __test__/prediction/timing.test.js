// Prediction at any rate of frames, ticks and packets, and when one of them stops.
import { expect, test } from "vitest";
import { Peak } from "../../dist/net/prediction/peak.js";
import { randomFrom } from "../timeline/snapshot/game.js";
import { Fired, flawless, fly, Owned, onFire, Position, Shot, Table } from "./table.js";

const rates = [30, 60, 144, "uneven"].flatMap((frames) =>
  [20, 60].flatMap((ticks) => [0.002, 0.06].map((latency) => [frames, ticks, latency])),
);

test.each(rates)("%s frames and %i ticks a second, %f s away", (frames, tickRate, latency) => {
  const [table, random] = [new Table({ tickRate, link: { latency } }), randomFrom(3)];
  table.frameTime = () => (frames === "uneven" ? (5 + random(30)) / 1000 : 1 / frames);
  // The key is down from the first frame on.
  table
    .run(0.2, { x: 1 })
    .run(0.4, { x: 1 })
    .play(6)
    .run(40 / tickRate);
  expect(table.outcome).toEqual(flawless(6));
  expect(table.view.get(table.player, Position)).toEqual(table.server.get(table.player, Position));
});

test.each([0.1, 0.3, 0.6, 3])("a shot before a frame of %f s is still one shot", (seconds) => {
  const table = new Table({ link: { latency: 0.02 } }).run(0.6);
  table.frame({ fire: true });
  table.frame({}, seconds);
  expect(table.run(1).outcome).toEqual(flawless(1));
});

test.each([0.2, 1])("shots into a pause of %f s are seen once", (seconds) => {
  const table = new Table().run(0.6);
  table.peer.paused = true;
  table.frame({ fire: true });
  table.run(seconds - 0.1).frame({ fire: true });
  table.run(0.1);
  table.peer.paused = false;
  expect(table.run(1.5).outcome).toEqual(flawless(2));
});

test("a pause does not put the view back in time", () => {
  const table = new Table().run(0.6);
  table.peer.paused = true;
  table.run(1).peer.paused = false;
  expect(table.run(0.2).game.stats().delay).toBeLessThan(6);
});

test.each(
  [1, 3].flatMap((left) => [
    [left, 60, 1],
    [left, 20, 1],
    [left, 60, 3],
  ]),
)(
  "a spawn of %i ticks is seen at most once, at %i frames a second and a packet in %i ticks",
  (left, frames, every) => {
    const strike = onFire((world, by) =>
      world.emit(Fired, { shot: world.spawn(Position, Shot({ left }), Owned({ by })) }),
    );
    const table = new Table({ systems: [fly, strike], every });
    table.frameTime = () => 1 / frames;
    const { entered, outcome } = table.play(4);
    expect(outcome).toEqual(flawless(left >= 60 / frames ? 4 : entered.length, 4));
    expect(entered.filter((it) => table.read.every(({ shot }) => shot !== it))).toEqual([]);
  },
);

test.each([0.15, 0.3, 3])("it recovers from a stop of %f s that `dt` leaves out", (seconds) => {
  const table = new Table().run(0.6);
  table.wait(seconds);
  expect(table.run(0.3).game.stats().delay).toBeLessThan(14);
  expect(table.play(2).outcome).toEqual(flawless(2));
});

test("packets without frames do not pile up in the clock", () => {
  const peak = new Peak(90);
  for (let tick = 0; tick < 100; tick++) peak.add(5, 5 - tick);
  expect(peak.samples).toEqual([{ at: 5, value: 5 }]);
});

test("a press in a long frame is not late", () => {
  const table = new Table().run(0.6);
  table.frame({ fire: true, x: 1 }, 0.15);
  expect(table.run(1).outcome).toEqual(flawless(1));
});
