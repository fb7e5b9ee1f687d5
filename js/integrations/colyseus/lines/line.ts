import type * as Colyseus from "@colyseus/core";

export type Core = typeof Colyseus;
type Room = Colyseus.Room;

/** What the matchmaker knows of a room. */
export interface Listing {
  clients: number;
  metadata: unknown;
  private: boolean;
}

/** All that differs between the lines of Colyseus. None of it is documented there. */
export interface Line {
  readonly name: string;
  /** The oldest release of the line, and of Node, that it is tested with. */
  readonly firstPatch: number;
  readonly node: number;
  /** A method of `Room` that only this line has. */
  readonly landmark: string;
  /** Hooks of this line that a `WorldRoom` cannot have, and what takes the place of each. */
  readonly takenHooks: Readonly<Record<string, string>>;
  /** What `onCreate` has to throw for its message to reach the client. */
  refusal(thrown: unknown): unknown;
  listingOf(room: Room): Listing;
  seatSeconds(room: Room): number;
  /** Colyseus sends messages marked `afterNextPatch` only for a room that has a `state`. */
  sendAfterPatch(room: Room): void;
  /** In `onCreate`, where a listing must not be saved yet. `change` takes effect before it awaits. */
  unsaved(room: Room, change: () => void, core: Core): void;
  /** Adds a client to the listing, and locks the room if that fills it. */
  countClient(room: Room): void;
  /** Removes the listing, and keeps the room from ever touching that of its successor. */
  unlist(room: Room, core: Core): Promise<unknown>;
  /** Ends a connection whose client has come back by another, so that its seat is held at once. */
  displace(room: Room, client: Colyseus.Client): void;
}
