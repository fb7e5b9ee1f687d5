// What a subclass of `WorldRoom` declares.
import { checkInteger, expected, isRecord } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { WorldRoom } from "./room.js";

const MAX_SECONDS = 86_400;

/** Before `createWorld`. */
export function prepare(room: WorldRoom): void {
  if (typeof room.createWorld !== "function") {
    const message = `the room ${room.roomName} needs a createWorld() that returns a new World`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  // As a class field, like the other settings, it would hide the accessor and hold no tick.
  if (!Object.hasOwn(room, "paused")) return;
  const { paused } = room;
  Reflect.deleteProperty(room, "paused");
  room.paused = paused;
}

/** After `createWorld`, which may set them. */
export function checkSettings(room: WorldRoom): void {
  if (!isRecord(room.replication)) {
    const rule = `the room ${room.roomName} needs a field such as replication = { components: [Position] }`;
    throw expected(rule, room.replication, "INVALID_DEFINITION");
  }
  checkInteger(room.ticksPerPacket, "ticksPerPacket", 1, 10_000);
  checkInteger(room.maxBufferedBytes, "maxBufferedBytes", 0, Number.MAX_SAFE_INTEGER);
  checkInteger(room.reconnectSeconds, "reconnectSeconds", 0, MAX_SECONDS);
  checkInteger(room.handOverSeconds, "handOverSeconds", 1, MAX_SECONDS);
}
