export { Replicator } from "./replicator.js";
export type {
  ConnectOptions,
  Peer,
  PeerOptions,
  Replicated,
  ReplicatorOptions,
  SharedView,
  ViewOptions,
} from "./types.js";
