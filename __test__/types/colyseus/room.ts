import type { Server } from "@colyseus/core";
import { component, type EcsError, type Entity, t, World } from "colonnade";
import { Replica } from "colonnade/client";
import { type CloseReason, type Player, WorldRoom } from "colonnade/colyseus";
import { type SessionStatus, WorldSession } from "colonnade/colyseus/client";
import { Prediction } from "colonnade/prediction";
import type { Replicator, ReplicatorOptions } from "colonnade/replication";
import type { Client } from "colyseus.js";
import { typeOf } from "../same.js";

const Position = component("Position", { x: t.f32() });
const Purse = component("Purse", { gold: t.u32() });
type Profile = { name: string };

class Arena extends WorldRoom<Profile, { account: number }> {
  replication: ReplicatorOptions = { components: [Position, { component: Purse, to: "owner" }] };
  override ticksPerPacket = 2;

  async createWorld() {
    this.onMessage("pay", (client, amount: number) => {
      typeOf(this.clients[0].userData).is<Profile | undefined>();
      typeOf(amount).is<number>();
      typeOf(this.playerOf(client).userData).is<Profile | undefined>();
    });
    return new World();
  }

  override onPlayerJoin(
    player: Player<Profile, { account: number }>,
    options: Record<string, unknown>,
  ) {
    typeOf(this.net).is<Replicator>();
    typeOf(player.entity).is<Entity | null>();
    typeOf(this.players[0].auth).is<{ account: number } | undefined>();
    player.peer.update({ entity: this.world.spawn(Position) });
    // @ts-expect-error: options come from a stranger
    player.userData = { name: options.name };
    // @ts-expect-error: it may be away
    player.client.send("hello");
    // @ts-expect-error: the world is the room's
    this.world = new World();
  }

  override onClose(reason: CloseReason) {
    typeOf(reason).is<"ended" | "moved" | "aborted">();
  }
}

class Plain extends WorldRoom {
  replication = { components: [Position] };
  createWorld = () => new World();
}

// @ts-expect-error: it needs replication and createWorld
export class Empty extends WorldRoom {}

declare const server: Server;
server.define("arena", Arena).filterBy(["map"]);
server.define("plain", Plain, { map: "dunes" });

declare const client: Client;
const session = new WorldSession(client, new Replica([Position]));
typeOf(session.enter(client.joinOrCreate("arena"))).is<Promise<void>>();
typeOf(session.entity).is<Entity | null>();
session.on("status", (status) => typeOf(status).is<SessionStatus>());
session.on("close", (_, error) => typeOf(error).is<EcsError | undefined>());
session.onMessage("news", (message) => typeOf(message).is<unknown>());
session.onMessage<Profile>("profile", (message) => typeOf(message).is<Profile>());
session.onMessage("*", (type) => typeOf(type).is<string | number>());
typeOf(session.prediction).is<undefined>();
session.room?.onStateChange(() => {});
export const kept: WorldSession = session;

const Input = component("Input", { x: t.f32() });
const NET = { components: [Position], input: { component: Input }, predict: [Position] };
export class Predicted extends WorldRoom {
  replication = NET;
  createWorld = () => new World();
}
const { prediction } = new WorldSession(
  client,
  (send) => new Prediction(new World(), NET, { send }),
);
prediction.update(1 / 60, { x: 1 });
// @ts-expect-error: the input has no such field
prediction.update(1 / 60, { y: 1 });
// @ts-expect-error: no such event
session.on("leave", () => {});
// @ts-expect-error: it takes a room, not its name
session.enter("arena");
// @ts-expect-error: it takes a replica
new WorldSession(client, [Position]);
