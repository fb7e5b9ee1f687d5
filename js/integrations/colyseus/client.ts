export type { SessionEvents, SessionStatus } from "./listeners.js";
export { WorldSession } from "./session.js";
