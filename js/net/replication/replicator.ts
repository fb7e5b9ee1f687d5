import { allocate } from "../../host/allocate.js";
import type { Bytes } from "../../schema/bytes.js";
import { type Entity, indexOf } from "../../schema/entity.js";
import { checkFunction, EcsError, tryEach } from "../../schema/errors/index.js";
import { CALL } from "../../store/mode.js";
import { partsFor, type World } from "../../world/world.js";
import { configOf } from "./config.js";
import { Link } from "./link.js";
import { LivePeer } from "./peer.js";
import { LiveSharedView } from "./shared-view.js";
import type { ConnectOptions, Peer, ReplicatorOptions, SharedView, ViewOptions } from "./types.js";

/** A third argument, by which tests start the counters high. */
const ORIGIN = Symbol.for("colonnade.origin");

/** Sends each peer the changes to what it may see of a world. It only reads that world. */
export class Replicator implements Disposable {
  readonly #world: World;
  readonly #link: Link;
  readonly #copy: (id: number, out: Uint8Array) => void;
  readonly #peers = new Map<number, LivePeer>();
  /** By index, so that it stays bounded if nothing is encoded. */
  readonly #teleported = new Map<number, Entity>();
  readonly #listener = { restored: () => this.#restored(), disposing: () => this.dispose() };
  #isEncoding = false;

  constructor(world: World, options: ReplicatorOptions);
  constructor(world: World, options: ReplicatorOptions, hidden?: { [ORIGIN]?: number }) {
    const parts = partsFor("new Replicator", world);
    this.#world = world;
    this.#link = new Link(parts, configOf(options), hidden?.[ORIGIN] ?? 0);
    this.#copy = this.#link.native.copier();
    this.#link.storage.listeners.add(this.#listener);
  }

  /** Those that are open, oldest first. */
  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  /** Its first packet is a full state. */
  connect(options: ConnectOptions = {}): Peer {
    this.#link.checkOpen();
    return new LivePeer(this.#link, this.#peers, options);
  }

  /** Vision to give to any number of peers. It costs nothing while none has it. */
  view(options: ViewOptions): SharedView {
    this.#link.checkOpen();
    return new LiveSharedView(this.#link, options);
  }

  /** Clients will not interpolate towards the entity's values in the next packet. */
  teleport(entity: Entity): void {
    this.#link.checkOpen();
    if (this.#link.storage.entities.isAliveHandle(entity))
      this.#teleported.set(indexOf(entity), entity);
  }

  /**
   * Makes a packet for every peer that is not paused. Each fills an `ArrayBuffer` of its own, which is
   * then yours. If `send` throws, the other peers are served, and that one starts from a full state.
   */
  encode(send: (peer: Peer, bytes: Bytes) => void): void {
    checkFunction(send, "the argument of encode");
    this.#link.checkOpen();
    const { mode } = this.#link.storage;
    mode.check("encode");
    if (this.#isEncoding)
      throw new EcsError("NOT_ALLOWED_NOW", "encode() cannot run in its own callback");
    this.#isEncoding = true;
    const outer = mode.enter(CALL);
    try {
      this.#deliver(this.#assemble(), send);
    } finally {
      this.#isEncoding = false;
      mode.leave(outer);
    }
  }

  /** Closes every peer and frees the copy of the world. Disposing of the world does so too. */
  dispose(): void {
    this.#peers.clear();
    this.#teleported.clear();
    this.#link.dispose();
    this.#link.storage.listeners.toggle(this.#listener, false);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** A handle that is dead now may go to any entity, whose secrets its old peer must not get. */
  #restored(): void {
    this.#teleported.clear();
    this.#link.native.restored();
    for (const peer of this.#peers.values()) {
      if (peer.entity !== null && !this.#world.isAlive(peer.entity)) peer.update({ entity: null });
    }
  }

  /** Returns the length of each peer's packet. */
  #assemble(): Float64Array {
    const { native, index, storage } = this.#link;
    const { mirror, moments } = storage;
    const viewers = new Map<LiveSharedView, number[]>();
    for (const [id, { views }] of this.#peers)
      for (const view of views) viewers.get(view)?.push(id) ?? viewers.set(view, [id]);
    const views = [...viewers].map(([view, ids]) => [view, view.sources.entities(), ids] as const);
    index?.prepare();
    mirror.sync();
    const teleported = Float64Array.from(this.#teleported.values());
    this.#teleported.clear();
    for (const [view, sources, ids] of views)
      native.addSharedView(view.radius, sources, Uint32Array.from(ids));
    const { tick } = this.#world;
    return native.encode(tick, moments.settled, mirror.usedSlots, index?.id, teleported);
  }

  #deliver(lengths: Float64Array, send: (peer: Peer, bytes: Bytes) => void): void {
    tryEach([...this.#peers], ([id, peer]) => {
      if (peer.closed || !lengths[id]) return;
      try {
        const bytes = allocate(Uint8Array, lengths[id]);
        this.#copy(id, bytes);
        send(peer, bytes);
      } catch (thrown) {
        // An unreliable peer has merely lost a packet.
        if (peer.reliable) peer.resync();
        throw thrown;
      }
    });
  }
}
