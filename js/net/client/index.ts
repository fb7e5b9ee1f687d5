export { Replica } from "./replica.js";
export type { ReplicaOptions, ReplicaPast, Replicated } from "./types.js";
