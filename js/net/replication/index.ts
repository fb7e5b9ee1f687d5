export type { Replicated } from "../client/types.js";
export { Replicator } from "./replicator.js";
export type {
  ConnectOptions,
  InputOptions,
  Peer,
  PeerOptions,
  PeerStats,
  ReplicatorOptions,
  ReplicatorStats,
  SharedView,
  ViewOptions,
} from "./types.js";
