import type { World } from "../../index.js";
import { replicatorsOf } from "../../net/replication/open.js";
import type { Peer, ReplicatorStats } from "../../net/replication/types.js";

/** In milliseconds. A rate over less would jump with each packet, and over more would be history. */
const WINDOW = { least: 1000, most: 5000 };
const MAX_ROWS = 50;

/** Totals are in bytes, and rates in bytes a second. The first sample has no rate. */
interface Flow {
  total: number;
  rate: number | null;
}

const largest = <Row extends Flow>(rows: Row[]) =>
  rows.sort((a, b) => (b.rate ?? 0) - (a.rate ?? 0) || b.total - a.total).slice(0, MAX_ROWS);

/** The bytes of no component are under the empty name, which no definition has. */
function partsOf({ bytes, components }: ReplicatorStats): [string, number][] {
  const parts = Object.entries(components);
  return [...parts, ["", Math.max(0, bytes - parts.reduce((sum, [, it]) => sum + it, 0))]];
}

/** What a world's replicators send, by component and by peer. */
export class Bandwidth {
  /** The totals of each replicator and peer at the last sample. */
  #totals = new WeakMap<object, Map<string, number>>();
  #sampledAt = -Infinity;
  #view: object | null = null;
  /** Peers have no names, so they are numbered as they are first seen. */
  readonly #numbers = new WeakMap<Peer, number>();
  #peersSeen = 0;

  constructor(private readonly world: World) {}

  /** `null` for a world without a replicator. */
  view(): object | null {
    const now = performance.now();
    const elapsed = now - this.#sampledAt;
    if (elapsed < WINDOW.least) return this.#view;
    this.#sampledAt = now;
    this.#view = this.#sample(elapsed <= WINDOW.most ? elapsed / 1000 : undefined);
    return this.#view;
  }

  #sample(seconds: number | undefined): object | null {
    const replicators = replicatorsOf(this.world);
    if (replicators.length === 0) return null;
    const before = this.#totals;
    this.#totals = new WeakMap();
    const flowOf = (total: number, growth: number): Flow => ({
      total,
      rate: seconds === undefined ? null : Math.max(0, growth) / seconds,
    });

    const sums = new Map<string, [total: number, growth: number]>();
    for (const net of replicators) {
      const parts = new Map(partsOf(net.stats()));
      this.#totals.set(net, parts);
      for (const [name, bytes] of parts) {
        const [total, growth] = sums.get(name) ?? [0, 0];
        sums.set(name, [total + bytes, growth + bytes - (before.get(net)?.get(name) ?? 0)]);
      }
    }
    const peers = replicators
      .flatMap((net) => net.peers)
      .map((peer) => {
        const { bytes, inView, waiting } = peer.stats();
        this.#totals.set(peer, new Map([["", bytes]]));
        if (!this.#numbers.has(peer)) this.#numbers.set(peer, ++this.#peersSeen);
        const flow = flowOf(bytes, bytes - (before.get(peer)?.get("") ?? 0));
        const { entity, paused } = peer;
        return { number: this.#numbers.get(peer), entity, paused, inView, waiting, ...flow };
      });
    const sumOf = (at: 0 | 1) => [...sums.values()].reduce((sum, it) => sum + it[at], 0);
    return {
      ...flowOf(sumOf(0), sumOf(1)),
      components: largest([...sums].map(([name, sum]) => ({ name, ...flowOf(...sum) }))),
      peerCount: peers.length,
      peers: largest(peers),
    };
  }
}
