import { matchMaker, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Replica } from "colonnade/client";
import { WorldSession } from "colonnade/colyseus/client";
import { Client } from "colyseus.js";
import { onTestFinished, vi } from "vitest";
import { shared } from "./definitions.js";

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

/** A session that keeps all that it is told. */
export function newSession(client, definitions = shared) {
  const session = new WorldSession(client, new Replica(definitions));
  const heard = { statuses: [], errors: [], closes: [] };
  session.on("status", (status) => heard.statuses.push(status));
  session.on("error", (error) => heard.errors.push(error));
  session.on("close", (code, error) => heard.closes.push([code, error?.code]));
  onTestFinished(() => session.leave());
  return Object.assign(session, heard);
}

/** A server in this process for one test, with `Room` defined as "arena". */
export async function serve(Room) {
  // Pings would end a socket that a test has paused.
  const transport = new WebSocketTransport({ pingInterval: 0 });
  const logged = [];
  const log = (...given) => logged.push(given);
  const logger = { error: log, warn: log, info() {}, debug() {} };
  const server = new Server({ transport, logger, greet: false, gracefullyShutdown: false });
  server.define("arena", Room);
  await server.listen(0, "127.0.0.1");
  const shutDown = () => server.gracefullyShutdown(false);
  onTestFinished(shutDown);
  const client = new Client(`ws://127.0.0.1:${transport.server.address().port}`);
  async function join(name) {
    const session = newSession(client);
    await session.enter(client.joinOrCreate("arena", { name }));
    return [session, matchMaker.getLocalRoomById(session.room.roomId)];
  }
  return { client, join, logged, shutDown };
}

/** The socket of a session in Node. */
export const socketOf = (session) => session.room.connection.transport.ws;
