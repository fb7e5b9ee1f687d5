import { randomUUID } from "node:crypto";
import { EcsError } from "../../schema/errors/index.js";
import { core } from "./core.js";
import { type HandOverState, pack, unpack } from "./hand-over-state.js";
import { createRoomOn, otherProcesses } from "./internals.js";
import type { Address } from "./protocol.js";
import { countdown, LATE, within } from "./waiting.js";

/**
 * The create option that names a hand-over state. Any client can send it, so it is no more than a secret name
 * for what a server has stored.
 */
export const TICKET = "colonnade:ticket";
/** For each step that follows an offer's time: taking it back, and a last wait for the answer. */
export const GRACE_SECONDS = 2;

const { matchMaker } = core;
const keyOf = (ticket: string) => `colonnade:handover:${ticket}`;
const failed = (message: string) => new EcsError("HANDOVER_FAILED", message);

/** The rooms given to each process. Colyseus's own counts lag, and would send every room one way. */
const offers = new Map<string, number>();
const count = (processId: string, by: number) =>
  offers.set(processId, (offers.get(processId) ?? 0) + by);

async function inTime<T>(seconds: number, work: Promise<T>): Promise<T> {
  const result = await within(seconds, work);
  if (result === LATE) throw failed("the presence server did not answer in time");
  return result;
}

/** Succeeds once for a ticket, for its taker or for its sender, so that no room runs twice. */
export const claim = (ticket: string): Promise<boolean> =>
  matchMaker.presence.hdel(keyOf(ticket), "unclaimed");

export async function collect(ticket: unknown, name: string): Promise<HandOverState> {
  const isTicket = typeof ticket === "string" && /^[0-9a-f-]{36}$/.test(ticket);
  const text = isTicket && (await matchMaker.presence.hget(keyOf(ticket), "parcel"));
  const handedOver = text ? unpack(text) : undefined;
  if (handedOver?.name === name) return handedOver;
  throw failed(`no room waits under this ${TICKET}: leave that option out`);
}

/** `setex` of the Redis presence swallows its errors, and `hset` does not. */
async function store(key: string, text: string, seconds: number): Promise<void> {
  const { presence } = matchMaker;
  await presence.hincrbyex(key, "unclaimed", 1, Math.ceil(seconds) + 60);
  await presence.hset(key, "parcel", text);
}

/** Returns where the room runs, or why that process surely does not run it. Throws if neither is known. */
async function offer(
  processId: string,
  { name, options }: HandOverState,
  text: string,
  seconds: number,
): Promise<Address | string> {
  const [ticket, left] = [randomUUID(), countdown(seconds)];
  try {
    await inTime(seconds, store(keyOf(ticket), text, seconds));
    const given = { ...matchMaker.getHandler(name).getFilterOptions(options), [TICKET]: ticket };
    const answer = createRoomOn(processId, name, given, seconds + 3 * GRACE_SECONDS).catch(
      (error) => String(error?.message ?? error),
    );
    const early = await within(left(), answer);
    if (early !== LATE) return early;
    if (await inTime(GRACE_SECONDS, claim(ticket))) return "it did not answer in time";
    const late = await within(GRACE_SECONDS, answer);
    if (late !== LATE) return late;
    throw failed(`process ${processId} took it and then fell silent, so it may be running there`);
  } finally {
    matchMaker.presence.del(keyOf(ticket));
  }
}

/** Offers the room to one process after another, until one runs it. */
export async function deliver(
  handedOver: HandOverState,
  seconds: number,
  withdraw: () => Promise<void>,
): Promise<Address> {
  const [left, text] = [countdown(seconds), pack(handedOver)];
  await inTime(left(), withdraw());
  const untried = await inTime(left(), otherProcesses());
  if (untried.length === 0) throw failed("there is no other process");
  const rank = ({ processId, roomCount }: (typeof untried)[number]) =>
    roomCount + (offers.get(processId) ?? 0);
  const refusals = [];
  while (untried.length > 0 && left() > 0) {
    untried.sort((a, b) => Number(b.isListening) - Number(a.isListening) || rank(a) - rank(b));
    const [{ processId }] = untried.splice(0, 1);
    count(processId, 1);
    const share = untried.some(({ isListening }) => isListening) ? left() / 2 : left();
    const result = await offer(processId, handedOver, text, share);
    if (typeof result !== "string") return result;
    count(processId, -1);
    refusals.push(`process ${processId}: ${result}`);
  }
  throw failed(`no process took it (${refusals.join("; ") || "the time ran out"})`);
}
