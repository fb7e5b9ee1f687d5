// All that rests on what Colyseus 0.16 does not document, but for the overrides in room.ts.
import {
  type Client,
  getMessageBytes,
  matchMaker,
  Protocol,
  type Room,
  requestFromIPC,
} from "@colyseus/core";
import { type Address, NOTICE } from "./protocol.js";

interface Hidden {
  _incrementClientCount(): Promise<void>;
  _onAfterLeave(client: Client): Promise<void>;
}

const hidden = (room: Room) => room as unknown as Hidden;
const nothing = async () => {};
const channelOf = (processId: string) => `p:${processId}`;
const NOTICE_START = getMessageBytes.raw(Protocol.ROOM_DATA, NOTICE);

export const isShuttingDown = (): boolean =>
  matchMaker.state === matchMaker.MatchMakerState.SHUTTING_DOWN;

export function isGameMessage(frame: Buffer): boolean {
  const isData = frame[0] === Protocol.ROOM_DATA || frame[0] === Protocol.ROOM_DATA_BYTES;
  return isData && !NOTICE_START.equals(frame.subarray(0, NOTICE_START.length));
}

export const bufferedBytes = ({ ref }: Client): number =>
  (ref as { bufferedAmount?: number }).bufferedAmount ?? 0;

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
  const { roomId, publicAddress } = await requestFromIPC<Address>(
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
  const { listing } = room;
  room.listing = { ...listing, save: nothing, updateOne: nothing, remove: nothing };
  await Promise.all([listing.remove(), room.presence.unsubscribe(`$${room.roomId}`)]);
}

/** In `onCreate`, where a listing must not be saved yet. `change` takes effect before it awaits. */
export function unsaved(room: Room, change: () => void): void {
  room.listing.save = nothing;
  try {
    change();
  } finally {
    Reflect.deleteProperty(room.listing, "save");
  }
}

/** Holds and counts the seat of a client of another process, as if it had dropped from this one. */
export async function expectClient(room: Room, absent: Client, seconds: number): Promise<Client> {
  const returning = room.allowReconnection(absent, seconds);
  room.checkReconnectionToken(absent.reconnectionToken);
  matchMaker.stats.local.ccu++;
  void hidden(room)._incrementClientCount();
  returning.promise.then(undefined, () =>
    // Colyseus frees the seat two steps after the rejection.
    setImmediate(() => hidden(room)._onAfterLeave(absent).catch(nothing)),
  );
  return await returning.promise;
}

/** Colyseus leaves the timers of a room running if its `onCreate` throws. */
export function discard(room: Room): void {
  room._events.emit("dispose");
}
