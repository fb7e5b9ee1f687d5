// How a prediction starts and ends, and who drives an entity.
import { component, history, record, replay, t, World } from "colonnade";
import { expect, test } from "vitest";
import { flawless, fly, netWith, Position, shoot, Table, walk } from "./table.js";

test("another tick rate is refused, by name", () => {
  const table = new Table({ client: { tickRate: 30 } });
  expect(() => table.run(0.2)).toThrow(/server ticks 60 times a second.* 30.*tickRate/);
});

test("another input is refused, by name", () => {
  const input = { component: component("Keys", { fire: t.bool(), x: t.i8() }) };
  const table = new Table({ clientNet: netWith({ input }) });
  expect(() => table.run(0.2)).toThrow(/server's input.*Keys/);
});

test("a peer that only watches an entity does not stop it", () => {
  const table = new Table();
  const watcher = table.net.connect({ entity: table.player });
  table.run(0.6).run(0.3, { x: 1 });
  watcher.update({ entity: null });
  expect(table.run(0.3, { x: 1 }).play(2).outcome).toEqual(flawless(2));
});

test("a recording that starts after a rollback replays", () => {
  const table = new Table();
  const past = history(table.server, { ticks: 20 });
  table.run(0.6).frame({ x: 1, fire: true });
  table.run(0.15, { x: 1 });
  const { tick } = table.server;
  past.rollback(tick - 10);
  const recording = record(table.server);
  while (table.server.tick < tick) table.server.step();
  expect(table.run(1).outcome).toEqual(flawless(1));
  const again = new World({ seed: 7 });
  again.addSystems(walk, shoot, fly);
  replay(again, recording.stop());
  expect(again.get(table.player, Position)).toEqual(table.server.get(table.player, Position));
});

const ordersOf = (all) =>
  all.length === 0
    ? [[]]
    : all.flatMap((it) =>
        ordersOf(all.filter((other) => other !== it)).map((rest) => [it, ...rest]),
      );

test("all is disposed of in any order", () => {
  for (const order of ordersOf(["game", "client", "net", "server"])) {
    const table = new Table({ link: { latency: 0.01 } }).run(0.1);
    table.frame({ fire: true });
    for (const name of order) table[name].dispose();
    table.fired.dispose();
    expect(table.peer.receive(new Uint8Array(3))).toBe(false);
    expect(() => table.game.update(0.1)).toThrow(/disposed/);
  }
});

test("an observer may dispose of the prediction and its world", () => {
  const table = new Table().run(0.6);
  table.view.on(
    "enter",
    table.view.query(Position),
    () => {
      table.game.dispose();
      table.client.dispose();
    },
    { existing: false },
  );
  table.frame({ fire: true });
  expect(() => table.game.update(0.1)).toThrow(/disposed/);
});

test.each([1, 5, 14])("a full state %i frames after a shot leaves it one shot", (frames) => {
  const table = new Table().run(0.6);
  table.frame({ fire: true });
  table.run(frames / 60).peer.resync();
  expect(table.run(1.5).outcome).toEqual(flawless(1));
});

test("a shot outlives its owner as one shot", () => {
  const table = new Table().run(0.6);
  table.frame({ fire: true });
  table.run(0.15).server.despawn(table.player);
  expect(table.run(1.5).outcome).toEqual(flawless(1));
});

test.each([true, false])("it goes on over a new connection (reliable: %s)", (reliable) => {
  const table = new Table({ peer: { reliable } }).play(1);
  table.peer.close();
  table.peer = table.net.connect({ entity: table.player, reliable });
  expect(table.play(2).outcome).toEqual(flawless(3));
});

test("it goes on when the server goes back in time", () => {
  const table = new Table();
  const past = history(table.server, { ticks: 40 });
  past.rollback(table.run(1).server.tick - 30);
  expect(table.run(2).play(2).outcome).toEqual(flawless(2));
});
