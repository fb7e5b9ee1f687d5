import { matchMaker, Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Replica } from "colonnade/client";
import { WorldSession } from "colonnade/colyseus/client";
import { Client } from "colyseus.js";
import { onTestFinished, vi } from "vitest";
import { shared } from "./definitions.js";

/** `__test__/e2e/colyseus-0.18.test.js` runs these tests again, with @colyseus/sdk as "colyseus.js". */
export const is16 = "_incrementClientCount" in Room.prototype;

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

/** A session that keeps all that it is told. */
export function newSession(client, target = new Replica(shared)) {
  const session = new WorldSession(client, target);
  const heard = { statuses: [], errors: [], closes: [] };
  session.on("status", (status) => heard.statuses.push(status));
  session.on("error", (error) => heard.errors.push(error));
  session.on("close", (code, error) => heard.closes.push([code, error?.code]));
  onTestFinished(() => session.leave());
  return Object.assign(session, heard);
}

/** A server in this process for one test, with `Served` defined as "arena". */
export async function serve(Served) {
  const transport = new WebSocketTransport();
  const logged = [];
  const log = (...given) => logged.push(given);
  const logger = { error: log, warn: log, info() {}, debug() {} };
  const server = new Server({ transport, logger, greet: false, gracefullyShutdown: false });
  server.define("arena", Served);
  await server.listen(0, "127.0.0.1");
  const shutDown = () => server.gracefullyShutdown(false);
  onTestFinished(shutDown);
  const { port } = transport.server.address();
  const client = new Client(`ws://127.0.0.1:${port}`);
  async function join(name) {
    const session = newSession(client);
    await session.enter(client.joinOrCreate("arena", { name }));
    return [session, matchMaker.getLocalRoomById(session.room.roomId)];
  }
  return { client, port, join, logged, shutDown };
}

/** The socket of a session in Node. */
export const socketOf = (session) => session.room.connection.transport.ws;
