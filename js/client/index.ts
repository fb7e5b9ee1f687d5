export { Replica } from "./replica.js";
export type { Replicable, ReplicaOptions, ReplicaPast } from "./types.js";
