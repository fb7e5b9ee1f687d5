export type { Replicated } from "../client/types.js";
export { Replicator } from "./replicator.js";
export type {
  ConnectOptions,
  Peer,
  PeerOptions,
  ReplicatorOptions,
  SharedView,
  ViewOptions,
} from "./types.js";
