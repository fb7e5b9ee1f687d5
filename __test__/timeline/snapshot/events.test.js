// Each event of the ticks that stand is read once, however it is sent and read.
import { component, diff, event, history, reader, system, t, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { describe, expect, test } from "vitest";
import { randomFrom } from "./game.js";

const Bang = event("Bang", { tick: t.i32(), size: t.f64(), at: t.ref() });
const upTo = (end) => Array.from({ length: end }, (_, tick) => tick);

function room(run = ({ world, tick }) => world.emit(Bang, { tick })) {
  const [world, heard] = [new World(), []];
  world.addSystems(system({ name: "fire", run }));
  const stepTo = (end, after) => {
    while (world.tick < end) {
      world.step();
      after?.();
    }
  };
  const hear = (bangs) => bangs.each(({ tick }) => heard.push(tick));
  return { world, heard, hear, stepTo, past: history(world, { ticks: 9 }) };
}

test("a world's reader that is read in a tick does not go back with it", () => {
  const { world, heard, hear, stepTo, past } = room();
  const bangs = world.reader(Bang);
  world.addSystems(system({ name: "log", run: () => hear(bangs) }));
  stepTo(4);
  past.rollback(1);
  stepTo(5);
  expect(heard).toEqual(upTo(5));
});

test.each([
  [true, true],
  [true, false],
  [false, true],
])("a tick's command is one event, flushed at first (%s) or again (%s)", (first, again) => {
  const { world, heard, hear, stepTo, past } = room(({ world, tick }) =>
    world.commands.emit(Bang, { tick }),
  );
  const bangs = world.reader(Bang);
  const read = (flushes) => () => {
    if (flushes) world.commands.flush();
    hear(bangs);
  };
  stepTo(3, read(first));
  past.rollback(1);
  stepTo(4, read(again));
  read(true)();
  expect(heard).toEqual(upTo(4));
});

test("one NaN is as another", () => {
  let [size] = new Float64Array(new BigUint64Array([0xfff8000000000001n]).buffer);
  const { world, heard, hear, stepTo, past } = room(({ world }) => world.emit(Bang, { size }));
  const bangs = world.reader(Bang);
  stepTo(1, () => hear(bangs));
  past.rollback(0);
  size = Number.NaN;
  stepTo(1, () => hear(bangs));
  expect(heard).toEqual([0]);
});

test.each([0, 2, 4])("a snapshot with history knows that %i events were read", (read) => {
  const viewed = (reads) => {
    const game = room();
    const run = ({ bangs }) => reads(game.world.tick) && game.hear(bangs);
    game.world.addSystems(
      system({ name: "view", phase: "update", uses: { bangs: reader(Bang) }, run }),
    );
    return game;
  };
  const [first, second] = [viewed((tick) => tick <= read), viewed(() => true)];
  first.stepTo(4);
  const bytes = first.world.snapshot({ history: true });
  expect(diff(bytes, first.world.snapshot())).toBe(null);
  second.world.restore(bytes);
  expect(second.world.snapshot({ history: true })).toEqual(bytes);
  expect(second.world.hash()).toBe(first.world.hash());
  second.past.rollback(1);
  second.stepTo(5);
  expect([...first.heard, ...second.heard]).toEqual(upTo(5));
});

describe("a replica", () => {
  test.each([0, 1, 2, 3])("gets each once, however it is paused and served (%i)", (seed) => {
    const [random, { world, heard, hear, stepTo, past }] = [randomFrom(seed), room()];
    const [net, replica] = [new Replicator(world, { components: [Bang] }), new Replica([Bang])];
    const [peer, bangs] = [net.connect(), replica.reader(Bang)];
    const send = () => {
      net.encode((_, packet) => replica.apply(packet));
      hear(bangs);
    };
    let end = 0;
    for (let turn = 0; turn < 200; turn++) {
      stepTo(world.tick + random(4));
      end = Math.max(end, world.tick);
      if (random(2)) past.rollback(Math.max(past.oldest, world.tick - random(4)));
      if (random(4) === 0) peer.paused = !peer.paused;
      if (random(2)) send();
    }
    stepTo(end);
    peer.paused = false;
    send();
    expect(heard).toEqual(upTo(end));
  });

  test("gets an event for a handle only while that is its own", () => {
    const Owned = component("Owned", { by: t.ref() });
    let owner = 0;
    const { world, stepTo, past } = room(({ world }) =>
      world.emit(Bang, { at: world.spawn(Owned({ by: players[owner] })) }),
    );
    const players = [world.spawn(), world.spawn(), world.spawn()];
    const net = new Replicator(world, {
      components: [Owned, { component: Bang, to: { owner: Bang.at } }],
      owner: Owned.by,
    });
    const peers = players.map((entity) => net.connect({ entity }));
    const replicas = players.map(() => new Replica([Owned, Bang]));
    const readers = replicas.map((replica) => replica.reader(Bang));
    const send = () => net.encode((peer, packet) => replicas[peers.indexOf(peer)].apply(packet));
    stepTo(1, send);
    peers[1].paused = true;
    for (owner of [1, 2]) {
      stepTo(2, send);
      past.rollback(1);
    }
    peers[1].paused = false;
    send();
    expect(readers.map(({ count }) => count)).toEqual([1, 0, 1]);
  });
});
