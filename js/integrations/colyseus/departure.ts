// A room moves as a snapshot, and its players as reconnections. Colyseus cannot move a room: during
// a shutdown its `createRoom` picks the dying process, and it makes a slow room twice. So the room
// stores a versioned hand-over state in the presence under a random ticket and asks one process
// directly. The taker claims the ticket by deleting a field, and a sender that tires of waiting
// deletes the same field, so exactly one of them has the room. The new room keeps the id and holds
// each seat as if that client had dropped, under Colyseus's own token. Clients fall silent before
// the snapshot, so each message is handled once, on one side. `colyseus/internals.ts` and the
// overrides in `room.ts` hold what rests on undocumented parts of Colyseus 0.16.
import type { Room } from "@colyseus/core";
import { EcsError, show } from "../../schema/errors/index.js";
import { deliver, GRACE_SECONDS } from "./courier.js";
import type { Game } from "./game.js";
import type { HandOverState } from "./hand-over-state.js";
import { withdraw } from "./internals.js";
import type { Players } from "./players.js";
import { until } from "./waiting.js";

/** How long clients get to answer, before the snapshot and again before their sockets close. */
const ANSWER_SECONDS = 2;

/** A room's way out of a process that shuts down. Its steps come in this order. */
export class Departure {
  snapshot: Uint8Array | undefined;
  readonly #connected = () => this.players.all.filter(({ line }) => line?.isListening);

  constructor(
    private readonly room: Room,
    private readonly game: Game,
    private readonly players: Players,
    private readonly seconds: number,
    private readonly report: (error: unknown) => void,
  ) {}

  /** The game goes on until all that clients have sent has arrived. */
  async quieten(): Promise<void> {
    const seconds = this.seconds + 2 * ANSWER_SECONDS + 2 * GRACE_SECONDS;
    this.players.announce(() => ({ kind: "moving", seconds }));
    await until(
      ANSWER_SECONDS,
      () => this.players.busy.size === 0 && !this.#connected().some((seat) => seat.isTalking),
    );
  }

  async freeze(): Promise<void> {
    this.players.isFrozen = true;
    this.game.world.stop();
    this.room.setSimulationInterval();
    this.room.clock.clear();
    await this.game.flush();
  }

  /** Throws unless the room now runs in another process. */
  async move(settings: Omit<HandOverState, "seats" | "snapshot">): Promise<void> {
    const { world } = this.game;
    const snapshot = world.snapshot({ history: true });
    this.snapshot = snapshot;
    const [hash, seats] = [world.hash(), this.players.all.map((seat) => seat.save())];
    const handedOver = { ...settings, seats, snapshot };
    const room = await deliver(handedOver, this.seconds, () => withdraw(this.room));

    // A client that reconnected meanwhile has another token than the one that was saved.
    const tokens = new Map(seats.map((seat) => [seat.sessionId, seat.reconnectionToken]));
    this.players.announce(({ sessionId, unheard, isTalking }) => ({
      kind: "moved",
      room,
      token: tokens.get(sessionId) as string,
      wasHeard: unheard === 0 && !isTalking,
    }));
    this.#reportLosses(hash);
  }

  fail(cause: unknown): EcsError {
    const why = (cause as Error | undefined)?.message ?? show(cause);
    // The cause is for the server's log alone.
    const message = "the server shut down, and no other took the room over";
    this.players.announce(() => ({ kind: "failed", code: "HANDOVER_FAILED", message }));
    const whole = `room ${this.room.roomId} could not be handed over, and ends here: ${why}`;
    return new EcsError("HANDOVER_FAILED", whole, { cause });
  }

  /** A client hangs up once it has the news, which an exit could otherwise cut off. */
  async seeOff(): Promise<void> {
    await until(ANSWER_SECONDS, () => this.#connected().length === 0);
  }

  #reportLosses(hash: bigint): void {
    const lost = (what: string) =>
      this.report(
        new EcsError("HANDOVER_FAILED", `room ${this.room.roomId} moved without ${what}`),
      );
    for (const { sessionId, unheard } of this.players.all)
      if (unheard > 0) lost(`${unheard} message(s) that ${sessionId} sent after the snapshot`);
    try {
      const { world } = this.game;
      if (world.commands.pending === 0 && world.hash() === hash) return;
      lost("what was done to its world after the snapshot: finish such work before it leaves");
    } catch (thrown) {
      this.report(thrown);
    }
  }
}
