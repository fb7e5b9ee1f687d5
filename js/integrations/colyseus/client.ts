export type { ColyseusClient, ColyseusRoom, SessionPrediction } from "./client-types.js";
export type { SessionEvents, SessionStatus } from "./listeners.js";
export { WorldSession } from "./session.js";
