import type { Client, Room } from "@colyseus/core";
import { CLOSED_WITH_ERROR } from "../protocol.js";
import type { Line } from "./line.js";

interface Hidden {
  seatReservationTime: number;
  _dequeueAfterPatchMessages(): void;
  _incrementClientCount(): Promise<void>;
  _forciblyCloseClient(client: Client, code: number): void;
}

const hidden = (room: Room) => room as unknown as Hidden;
const nothing = async () => {};

export const line16: Line = {
  name: "0.16",
  firstPatch: 26,
  node: 20,
  landmark: "_incrementClientCount",
  takenHooks: {},
  refusal: (thrown) => thrown,
  listingOf: (room) => room.listing,
  seatSeconds: (room) => hidden(room).seatReservationTime,
  sendAfterPatch: (room) => hidden(room)._dequeueAfterPatchMessages(),
  countClient: (room) => void hidden(room)._incrementClientCount(),
  displace: (room, client) => hidden(room)._forciblyCloseClient(client, CLOSED_WITH_ERROR),

  unsaved(room, change) {
    room.listing.save = nothing;
    try {
      change();
    } finally {
      Reflect.deleteProperty(room.listing, "save");
    }
  },

  async unlist(room) {
    const { listing } = room;
    room.listing = { ...listing, save: nothing, updateOne: nothing, remove: nothing };
    await listing.remove();
  },
};
