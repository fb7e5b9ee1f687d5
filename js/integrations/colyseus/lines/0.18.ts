import type { Room } from "@colyseus/core";
import type { Core, Line, Listing } from "./line.js";

type Entry = Listing & { roomId?: string | undefined };

interface Hidden {
  _listing: Entry;
  seatReservationTimeout: number;
  setMatchmaking(changes: { maxClients: number }): Promise<void>;
  _flushPendingClientFrames(): void;
  _flushAfterPatchBroadcasts(): void;
}

interface Driver {
  update(listing: Entry, changes: object): unknown;
  persist(listing: Entry, isNew?: boolean): unknown;
  remove(roomId: string | undefined): unknown;
}

const hidden = (room: Room) => room as unknown as Hidden;
const guarded = new WeakSet<Driver>();

/** Rooms write straight to the driver. This one keeps a listing that has no id in the process. */
function guardedDriver({ matchMaker, LocalDriver }: Core): Driver {
  const driver = matchMaker.driver as unknown as Driver;
  if (guarded.has(driver)) return driver;
  guarded.add(driver);
  const { update, persist, remove } = driver;
  const local = LocalDriver.prototype as unknown as Driver;
  driver.update = (listing, changes) =>
    (listing.roomId === undefined ? local.update : update).call(driver, listing, changes);
  driver.persist = (listing, isNew) =>
    listing.roomId !== undefined && persist.call(driver, listing, isNew);
  driver.remove = (roomId) => roomId !== undefined && remove.call(driver, roomId);
  return driver;
}

export const line18: Line = {
  name: "0.18",
  firstPatch: 17,
  node: 22,
  landmark: "_flushPendingClientFrames",
  takenHooks: { onDrop: "reconnectSeconds and onPlayerLeave" },
  listingOf: (room) => hidden(room)._listing,
  seatSeconds: (room) => hidden(room).seatReservationTimeout,
  // Its own `checkReconnectionToken` does so.
  displace() {},

  // It takes an error's code for the HTTP status, and answers one that is a word with success.
  refusal(thrown) {
    const { code, message, stack } = Object(thrown);
    if (typeof code !== "string") return thrown;
    return Object.assign(new Error(message, { cause: thrown }), { stack });
  },

  sendAfterPatch(room) {
    hidden(room)._flushPendingClientFrames();
    hidden(room)._flushAfterPatchBroadcasts();
  },

  unsaved(_, change, core) {
    guardedDriver(core);
    change();
  },

  countClient(room) {
    hidden(room)._listing.clients++;
    void hidden(room).setMatchmaking({ maxClients: room.maxClients });
  },

  async unlist(room, core) {
    const driver = guardedDriver(core);
    hidden(room)._listing = { ...hidden(room)._listing, roomId: undefined };
    await driver.remove(room.roomId);
  },
};
