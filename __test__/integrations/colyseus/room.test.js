import "./use-ws.js";
import { ErrorCode, matchMaker, ServerError } from "@colyseus/core";
import { component, system, World } from "colonnade";
import { WorldRoom } from "colonnade/colyseus";
import { describe, expect, test } from "vitest";
import { Arena } from "./arena.js";
import { Note, Paid, Position, Purse } from "./definitions.js";
import { eventually, is16, newSession, serve, socketOf } from "./support.js";

const ticks = (room, count) => {
  const target = room.world.tick + count;
  return eventually(() => expect(room.world.tick).toBeGreaterThanOrEqual(target));
};
const catchUp = (session, room) => {
  const { tick } = room.world;
  return eventually(() => expect(session.replica.tick).toBeGreaterThan(tick));
};

describe("playing", () => {
  test("each client has what its peer may see, and knows its entity", async () => {
    const { join } = await serve(Arena);
    const [[ann, room], [bob]] = [await join("ann"), await join("bob")];
    const payments = bob.replica.reader(Paid);
    ann.send("pay", 5);
    await eventually(() => expect(ann.replica.get(ann.entity, Purse.gold)).toBe(5));
    await catchUp(bob, room);

    expect(room.players.map(({ entity }) => entity)).toEqual([ann.entity, bob.entity]);
    expect([room.world.entityCount, bob.replica.entityCount]).toEqual([6, 5]);
    expect(bob.replica.has(ann.entity, Purse)).toBe(false);
    const amounts = [];
    payments.each(({ amount }) => amounts.push(amount));
    expect(amounts).toEqual([5]);
    expect(ann.statuses).toEqual(["joining", "playing"]);
    expect([room.errors, ann.errors]).toEqual([[], []]);
  });

  test("the last to leave ends the room, and its world is disposed", async () => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    const { world } = room;
    const [{ peer }] = room.players;
    ann.leave();
    await eventually(() => expect(() => world.spawn()).toThrow(/disposed/));
    expect(room.log).toEqual([
      ["start", undefined],
      ["join", "ann"],
      ["leave", "ann"],
      ["close", "ended"],
    ]);
    expect([peer.closed, world.isRunning, room.errors]).toEqual([true, false, []]);
    expect(await matchMaker.query()).toEqual([]);
  });

  test("ticksPerPacket spaces the packets", async () => {
    const { join } = await serve(
      class extends Arena {
        ticksPerPacket = 4;
      },
    );
    const [ann] = await join("ann");
    const seen = [];
    ann.onMessage("$c", () => seen.push(ann.replica.tick));
    await eventually(() => expect(seen.length).toBeGreaterThan(5));
    expect(Math.min(...seen.slice(1).map((tick, at) => tick - seen[at]))).toBeGreaterThanOrEqual(4);
  });

  test("a paused room runs no tick, and still gives a newcomer its state", async () => {
    const { join } = await serve(
      class extends Arena {
        onStart() {
          this.paused = true;
        }
      },
    );
    const [ann, room] = await join("ann");
    expect([room.world.tick, ann.replica.entityCount]).toEqual([0, 1]);
    room.paused = false;
    await catchUp(ann, room);
  });

  test("paused also holds as a class field", async () => {
    const { join } = await serve(
      class extends Arena {
        paused = true;
      },
    );
    const [ann, room] = await join("ann");
    expect([room.paused, room.world.isRunning, room.world.tick]).toEqual([true, false, 0]);
    room.paused = false;
    await catchUp(ann, room);
  });

  test("a hook can await a command while no ticks run", async () => {
    const spawn = ({ world }) => world.commands.spawn(Position).done;
    const { join } = await serve(
      class extends Arena {
        async onStart() {
          this.paused = true;
          await spawn(this);
        }

        async onPlayerJoin(player) {
          player.peer.update({ entity: await spawn(this), radius: 1 });
        }

        async onClose() {
          await spawn(this);
          this.note("close", this.world.entityCount);
        }
      },
    );
    const [ann, room] = await join("ann");
    expect([room.world.tick, ann.replica.entityCount]).toEqual([0, 2]);
    ann.leave();
    await eventually(() => expect(room.log.at(-1)).toEqual(["close", 2]));
    expect(room.errors).toEqual([]);
  });

  test("a message marked afterNextPatch follows the next packet", async () => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    const gold = new Promise((resolve) =>
      ann.onMessage("look", () => resolve(ann.replica.get(ann.entity, Purse.gold))),
    );
    room.world.set(ann.entity, Purse.gold, 3);
    room.broadcast("look", null, { afterNextPatch: true });
    expect(await gold).toBe(3);
  });
});

describe("backpressure", () => {
  test("a client that stops reading costs bounded memory, and catches up", async () => {
    const { join } = await serve(Arena);
    const [[ann, room], [bob]] = [await join("ann"), await join("bob")];
    const [slow] = room.players;
    const notes = room.world.spawnMany(4, Note);
    const scribble = system({
      name: "scribble",
      run({ world, tick }) {
        for (const note of notes) world.set(note, Note.text, String(tick % 10).repeat(50_000));
      },
    });
    socketOf(ann).pause();
    room.world.addSystems(scribble);
    await eventually(() => expect(slow.peer.paused).toBe(true));
    await ticks(room, 20);
    await catchUp(bob, room);
    expect(slow.client.ref.bufferedAmount).toBeLessThan(room.maxBufferedBytes + 210_000);

    room.world.removeSystems(scribble);
    room.world.set(notes[0], Note.text, "last");
    socketOf(ann).resume();
    await eventually(() => expect(ann.replica.get(notes[0], Note.text)).toBe("last"));
    expect([ann.status, ann.errors]).toEqual(["playing", []]);
  });

  test("a client without a session is sent nothing, and a second hello no second state", async () => {
    const { client, join } = await serve(Arena);
    const [ann, room] = await join("ann");
    const [plain, messages] = [await client.joinOrCreate("arena"), []];
    plain.onMessage("*", (type) => messages.push(type));
    let states = 0;
    ann.replica.on("restore", () => states++);
    for (const junk of [null, 5, [], { kind: "moved" }]) plain.send("$colonnade", junk);
    ann.send("$colonnade", { kind: "hello", version: 2 });
    await ticks(room, 10);
    expect([messages, states, room.players.length, room.errors]).toEqual([[], 0, 2, []]);
  });
});

describe("errors", () => {
  const boom = () => {
    throw new Error("boom");
  };

  test("of systems, commands, handlers and timers are reported, and the room goes on", async () => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    const reported = (...last) =>
      eventually(() => expect(room.errors.map((it) => it.code ?? it.message)).toEqual(last));
    const due = room.world.tick + 1;
    room.world.addSystems(system({ name: "bad", runIf: ({ tick }) => tick === due, run: boom }));
    await reported("SYSTEM_FAILED");
    room.errors.length = 0;
    room.onMessage("now", boom);
    room.onMessage("later", async () => boom());
    room.clock.setTimeout(boom, 1);
    ann.send("now");
    ann.send("later");
    await reported("boom", "boom", "boom");
    ann.send("pay", "much");
    await reported("boom", "boom", "boom", "COMMAND_FAILED");
    await catchUp(ann, room);
  });

  test("a validator that throws on bytes closes only that client", async () => {
    const { join } = await serve(Arena);
    const [[ann, room], [bob]] = [await join("ann"), await join("bob")];
    if (is16) room.onMessage("input", () => {}, boom);
    else room.onMessageBytes("input", { "~standard": { validate: boom } }, () => {});
    ann.sendBytes("input", Uint8Array.of(1));
    await eventually(() => expect(ann.closes).toEqual([[4002, "CONNECTION_LOST"]]));
    await catchUp(bob, room);
    // 0.18 catches and logs it.
    expect(room.errors).toMatchObject(is16 ? [{ message: "boom" }] : []);
  });

  test("are logged by default, a repeat less often, and also if onError throws", async () => {
    class Logging extends Arena {
      onError = Object.getPrototypeOf(Arena.prototype).onError;
    }
    const { join, logged } = await serve(Logging);
    const [, room] = await join("ann");
    for (const message of ["one", "one", "two"]) room.onError(new Error(message));
    expect(logged.map(([, error]) => error.message)).toEqual(["one", "two"]);
    room.onError = boom;
    room.clock.setTimeout(boom, 1);
    await eventually(() => expect(logged.at(-1)[0]).toBe("onError threw"));
  });

  test.each([
    [new ServerError(4400, "not you"), 4400, 0],
    [new Error("not you"), ErrorCode.APPLICATION_ERROR, 1],
  ])("a join that throws %s is refused and undone", async (thrown, code, reports) => {
    const { client, join } = await serve(
      class extends Arena {
        onPlayerJoin(player, options) {
          super.onPlayerJoin(player, options);
          if (options.name === "eve") throw thrown;
        }
      },
    );
    const [, room] = await join("ann");
    const eve = newSession(client);
    const entering = eve.enter(client.joinOrCreate("arena", { name: "eve" }));
    await expect(entering).rejects.toMatchObject({ code, message: "not you" });
    expect([eve.status, room.net.peers.length, room.world.entityCount]).toEqual(["closed", 1, 5]);
    expect(room.errors).toHaveLength(reports);
  });

  test.each([
    ["onStart", { onStart: boom }, /boom/],
    ["a setting", { ticksPerPacket: 0 }, /ticksPerPacket must be a whole number/],
    ["replication", { replication: undefined }, /arena needs a field such as replication = /],
  ])("a room that fails in %s leaves no world and no timer", async (_, fields, message) => {
    let [room, world] = [];
    const { client } = await serve(
      class extends Arena {
        createWorld() {
          room = Object.assign(this, fields);
          world = new World();
          return world;
        }
      },
    );
    await expect(client.create("arena")).rejects.toThrow(message);
    expect(() => world.spawn()).toThrow(/disposed/);
    expect([room.clock.running, await matchMaker.query()]).toEqual([false, []]);
  });

  test("a room without createWorld says so", async () => {
    const { client } = await serve(class extends WorldRoom {});
    await expect(client.create("arena")).rejects.toThrow(/arena needs a createWorld/);
  });

  test("a client that is closed for an unknown message type is told where to look", async () => {
    const { join } = await serve(Arena);
    const [ann] = await join("ann");
    const closed = new Promise((resolve) => ann.on("close", (_, error) => resolve(error)));
    ann.send("pya", 1);
    expect((await closed).message).toMatch(/a message type that it has no handler for/);
  });

  const taken = ["onCreate", "onJoin", "onLeave", "onDispose", ...(is16 ? [] : ["onDrop"])];

  test.each(taken)("its own %s is refused", (hook) => {
    class Mine extends Arena {
      [hook]() {}
    }
    expect(() => new Mine()).toThrow(`Mine cannot have its own ${hook}: use `);
  });

  test("a definition that another process would not know is reported at once", async () => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    const Scratch = component("Scratch", ["n"], { transient: true });
    room.world.spawn(Position, Scratch, component("Loot", ["worth"]));
    await catchUp(ann, room);
    await ticks(room, 3);
    expect(room.errors.map(({ message }) => message)).toEqual([
      "no other process could restore this room's Loot: register it in createWorld",
    ]);
  });

  const halting = { name: "halting", prepare: () => ({ run: (run) => run.halt("no more") }) };

  test.each([
    ["disposed", (world) => world.dispose()],
    ["halted", (world) => world.schedule.attachBackend(halting)],
  ])("a world that is %s ends its room", async (_, end) => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    end(room.world);
    await eventually(() => expect(ann.closes).toEqual([[4002, "CONNECTION_LOST"]]));
    await eventually(() => expect(room.log.at(-1)).toEqual(["close", "ended"]));
  });
});

describe("seats", () => {
  class Patient extends Arena {
    reconnectSeconds = 30;
  }

  test("a client that drops comes back as the same player, and its messages wait", async () => {
    const { join } = await serve(Patient);
    const [ann, room] = await join("ann");
    const [{ entity }, [player]] = [ann, room.players];
    ann.on("status", (status) => status === "rejoining" && ann.send("pay", 4));
    socketOf(ann).terminate();
    await eventually(() => expect(ann.replica.get(entity, Purse.gold)).toBe(4));
    expect([ann.entity, ann.room.sessionId]).toEqual([entity, player.sessionId]);
    expect(ann.statuses).toEqual(["joining", "playing", "rejoining", "playing"]);
    expect(room.log.slice(2)).toEqual([["rejoin", "ann"]]);
  });

  test("by default one that drops has left", async () => {
    const { join } = await serve(Arena);
    const [ann, room] = await join("ann");
    socketOf(ann).terminate();
    await eventually(() => expect(room.log).toContainEqual(["leave", "ann"]));
    await eventually(() => expect(ann.closes).toEqual([[1006, "CONNECTION_LOST"]]));
  });

  test("a seat that nobody takes again is given up", async () => {
    const { client } = await serve(
      class extends Arena {
        reconnectSeconds = 1;
      },
    );
    const plain = await client.create("arena", { name: "ann" });
    const room = matchMaker.getLocalRoomById(plain.roomId);
    await plain.leave(false);
    await eventually(() => expect(room.log.at(-1)).toEqual(["close", "ended"]));
    expect(room.log.slice(2, -1)).toEqual([["leave", "ann"]]);
  });

  test("one that was thrown out cannot come back", async () => {
    const { client, join } = await serve(Patient);
    const [[ann, room]] = [await join("ann"), await join("bob")];
    room.players[0].client.leave(4444);
    await eventually(() => expect(room.log).toContainEqual(["leave", "ann"]));
    await eventually(() => expect(ann.closes).toEqual([[4444, undefined]]));
    await expect(client.reconnect(ann.room.reconnectionToken)).rejects.toThrow(/invalid/);
  });

  test("nor can one that Colyseus has thrown out", async () => {
    const { client, join } = await serve(Patient);
    const [[ann, room]] = [await join("ann"), await join("bob")];
    if (is16) room._forciblyCloseClient(room.players[0].client, 4444);
    else room.kickClient(ann.room.sessionId, 4444);
    await eventually(() => expect(ann.closes).toEqual([[4444, undefined]]));
    expect(room.log).toContainEqual(["leave", "ann"]);
    await expect(client.reconnect(ann.room.reconnectionToken)).rejects.toThrow(/invalid/);
  });

  test("a reloaded page takes the seat from a connection that still seems alive", async () => {
    const { client, join } = await serve(Patient);
    const [ann, room] = await join("ann");
    const again = newSession(client);
    await again.enter(client.reconnect(ann.room.reconnectionToken));
    await eventually(() => expect(ann.closes).toEqual([[4002, "CONNECTION_LOST"]]));
    await catchUp(again, room);
    expect([again.entity, room.log.slice(2)]).toEqual([ann.entity, [["rejoin", "ann"]]]);
    expect(await matchMaker.query()).toMatchObject([{ clients: 1 }]);
  });

  test("a session id that onAuth repeats displaces nobody", async () => {
    const { client, join } = await serve(
      class extends Arena {
        static onAuth = async () => ({ sessionId: "same" });
      },
    );
    const [ann, room] = await join("ann");
    await expect(client.joinById(room.roomId)).rejects.toThrow();
    await catchUp(ann, room);
    expect(room.players).toHaveLength(1);
  });
});
