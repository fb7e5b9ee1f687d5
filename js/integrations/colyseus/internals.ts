// What rests on undocumented parts that all lines of Colyseus share, but for the overrides in room.ts.
import type { Client, Room } from "@colyseus/core";
import { EcsError } from "../../schema/errors/index.js";
import { core, line } from "./core.js";
import { type Address, BROKEN, NOTICE, PACKET } from "./protocol.js";

interface Hidden {
  _lockedExplicitly: boolean;
  _onLeave(client: Client, code: number): Promise<void>;
}

/** The `ref` of a client of `@colyseus/ws-transport`. Other transports have none of these. */
interface Socket {
  bufferedAmount?: number;
  pingCount?: number;
  _receiver?: { _maxPayload: number };
}

const { matchMaker, getMessageBytes, Protocol } = core;
const hidden = (room: Room) => room as unknown as Hidden;
const socketOf = ({ ref }: Client) => ref as Socket;
const channelOf = (processId: string) => `p:${processId}`;
const NOTICE_START = getMessageBytes.raw(Protocol.ROOM_DATA, NOTICE);
const INPUT_START = getMessageBytes.raw(Protocol.ROOM_DATA_BYTES, PACKET);
/** Messages and bytes, and the inputs and requests of 0.18, in the lowest 5 bits of a frame. */
const GAME_CODES = [Protocol.ROOM_DATA, Protocol.ROOM_DATA_BYTES, 19, 20, 21];

const startsWith = (frame: Buffer, start: Buffer) => start.every((byte, at) => frame[at] === byte);

export const isShuttingDown = (): boolean =>
  matchMaker.state === matchMaker.MatchMakerState.SHUTTING_DOWN;

export const isLockedByGame = (room: Room): boolean => hidden(room)._lockedExplicitly;

export const isGameMessage = (frame: Buffer): boolean =>
  GAME_CODES.includes(frame[0] & 31) && !startsWith(frame, NOTICE_START);

/** What a client's prediction has sent, if the frame is that. */
export const inputIn = (frame: Buffer): Buffer | undefined =>
  startsWith(frame, INPUT_START) ? frame.subarray(INPUT_START.length) : undefined;

export const bufferedBytes = (client: Client): number => socketOf(client).bufferedAmount ?? 0;

/** The transport closes a client that sends more at once. It is 0 if there is no known limit. */
export const maxMessageBytes = (client: Client): number =>
  socketOf(client)._receiver?._maxPayload ?? 0;

/** The transport's pings wait behind all that a slow client has yet to read, and so do its answers. */
export function noteAlive(client: Client): void {
  const socket = socketOf(client);
  if (socket.pingCount !== undefined) socket.pingCount = 0;
}

/** The options of `server.define`. */
export function defaultsOf(room: Room): Record<string, unknown> | undefined {
  if (matchMaker.presence !== undefined) return matchMaker.getHandler(room.roomName).options;
  const advice =
    "install one, and load it and colonnade/colyseus both by import or both by require";
  const message = `the server runs on another copy of @colyseus/core than its WorldRoom: ${advice}`;
  throw new EcsError("UNSUPPORTED_RUNTIME", message);
}

/** One that was killed stays on Colyseus's list, but no longer listens. */
export async function otherProcesses(): Promise<
  { processId: string; roomCount: number; isListening: boolean }[]
> {
  const { stats, presence, processId: own } = matchMaker;
  const [all, channels] = await Promise.all([stats.fetchAll(), presence.channels(channelOf("*"))]);
  return all
    .filter(({ processId }) => processId !== own)
    .map((other) => ({ ...other, isListening: channels.includes(channelOf(other.processId)) }));
}

/** `matchMaker.createRoom` would pick this process, and make a slow room twice. */
export async function createRoomOn(
  processId: string,
  name: string,
  options: object,
  seconds: number,
): Promise<Address> {
  const [channel, args] = [channelOf(processId), [name, options]];
  const { roomId, publicAddress } = await core.requestFromIPC<Address>(
    matchMaker.presence,
    channel,
    "create",
    args,
    seconds * 1000,
  );
  return { name, roomId, processId, ...(publicAddress ? { publicAddress } : {}) };
}

/** Frees the room's id. Its disposal would otherwise remove the listing of its successor. */
export async function withdraw(room: Room): Promise<void> {
  await Promise.all([line.unlist(room, core), matchMaker.presence.unsubscribe(`$${room.roomId}`)]);
}

/** Holds and counts the seat of a client of another process, as if it had dropped from this one. */
export function expectClient(
  room: Room,
  absent: Client,
  seconds: number,
): ReturnType<Room["allowReconnection"]> {
  const returning = room.allowReconnection(absent, seconds);
  room.checkReconnectionToken(absent.reconnectionToken);
  matchMaker.stats.local.ccu++;
  line.countClient(room);
  // From here on Colyseus itself frees the seat, should nobody come.
  room.clients.push(absent as (typeof room.clients)[number]);
  void hidden(room)._onLeave(absent, BROKEN);
  return returning;
}

/** Colyseus 0.16 leaves the timers of a room running if its `onCreate` throws. */
export function discard(room: Room): void {
  room._events.emit("dispose");
}
