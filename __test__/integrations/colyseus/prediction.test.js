import "./use-ws.js";
import { matchMaker } from "@colyseus/core";
import { Replica } from "colonnade/client";
import { expect, test } from "vitest";
import { NET } from "../../prediction/game.js";
import { fire, predicting, pullsOf } from "./pilot.js";
import { Shooter } from "./shooter.js";
import { eventually, newSession, serve, socketOf } from "./support.js";

test("a session predicts its player, before and after a drop", async () => {
  const { client, logged } = await serve(Shooter);
  const ann = predicting(client);
  await ann.enter(client.create("arena"));
  await fire(ann);
  socketOf(ann).terminate();
  await eventually(() => expect(ann.statuses.slice(2)).toEqual(["rejoining", "playing"]));
  await fire(ann);
  expect([pullsOf(ann), ann.prediction.entity]).toEqual([[2, 2], ann.entity]);
  expect([ann.errors, logged]).toEqual([[], []]);
});

test("a plain replica can watch, and bytes that are no input do nothing", async () => {
  const { client, logged } = await serve(Shooter);
  const [ann, bob] = [predicting(client), newSession(client, new Replica(NET.components))];
  await ann.enter(client.create("arena"));
  await bob.enter(client.joinById(ann.room.roomId));
  for (let length = 0; length < 40; length++) bob.sendBytes("$c", new Uint8Array(length).fill(255));
  await fire(ann);
  expect(matchMaker.getLocalRoomById(ann.room.roomId).clients).toHaveLength(2);
  expect([bob.replica.isAlive(ann.entity), bob.status, logged]).toEqual([true, "playing", []]);
});

test("a prediction is refused by a room that takes no input", async () => {
  const { client } = await serve(
    class extends Shooter {
      replication = { ...NET, input: undefined, predict: undefined };
    },
  );
  const entering = predicting(client).enter(client.create("arena"));
  await expect(entering).rejects.toMatchObject({ code: "REPLICA_MISMATCH" });
});
