export type { SessionEvents, SessionStatus } from "./session.js";
export { WorldSession } from "./session.js";
