import type { Link } from "./link.js";
import type { PeerStats } from "./types.js";

/** Of one peer, or of all. */
export function statsOf({ native, config }: Link, id?: number): PeerStats {
  const [packets, bytes, inView, waiting, ...bits] = native.stats(id);
  const entries = config.listed.map(({ info }, at) => [info.name, Math.round(bits[at] / 8)]);
  return { packets, bytes, components: Object.fromEntries(entries), inView, waiting };
}
