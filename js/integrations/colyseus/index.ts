export { WorldRoom } from "./room.js";
export type { CloseReason, Player } from "./types.js";
