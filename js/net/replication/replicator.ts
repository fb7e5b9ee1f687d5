import { allocate } from "../../host/allocate.js";
import type { Bytes } from "../../schema/bytes.js";
import { type Entity, indexOf } from "../../schema/entity.js";
import { checkFunction, EcsError, tryEach } from "../../schema/errors/index.js";
import type { Listener, Pass } from "../../store/listeners.js";
import { CALL, SIMULATION } from "../../store/mode.js";
import { partsFor, type World } from "../../world/world.js";
import { configOf } from "./config.js";
import { Link } from "./link.js";
import { noteDisposed, noteOpened } from "./open.js";
import { LivePeer } from "./peer.js";
import { LiveSharedView } from "./shared-view.js";
import { statsOf } from "./stats.js";
import type {
  ConnectOptions,
  Peer,
  ReplicatorOptions,
  ReplicatorStats,
  SharedView,
  ViewOptions,
} from "./types.js";

/** A third argument, by which tests start the counters high. */
const ORIGIN = Symbol.for("colonnade.origin");

/**
 * Sends each peer the changes to what it may see of a world. It only reads that world.
 *
 * It keeps a copy of the listed components, and compares that with what may have been written, so a
 * world at rest costs next to nothing. Tilemaps, `t.buffer` fields and raw memory are compared
 * every time. A disabled entity goes to nobody, and nor do its descendants.
 *
 * After a rollback, clients get only what differs, and each event of the ticks that stand once. A
 * peer whose entity was undone gets it back when the same tick spawns the same again. After a
 * restore every peer gets a full state, and one whose entity is dead has none; after another game's
 * snapshot, give each its entity anew.
 */
export class Replicator implements Disposable {
  readonly #world: World;
  readonly #link: Link;
  readonly #copy: (id: number, out: Uint8Array) => void;
  readonly #peers = new Map<number, LivePeer>();
  /** By index, so that it stays bounded if nothing is encoded. */
  readonly #teleported = new Map<number, Entity>();
  readonly #listener: Listener = {
    passEnded: (pass) => this.#endPass(pass),
    restored: (isRollback) => this.#restored(isRollback),
    disposing: () => this.dispose(),
  };
  /** Whether a tick has ended since the last capture. */
  #hasStepped = false;
  #isEncoding = false;

  constructor(world: World, options: ReplicatorOptions);
  constructor(world: World, options: ReplicatorOptions, hidden?: { [ORIGIN]?: number }) {
    const parts = partsFor("new Replicator", world);
    this.#world = world;
    this.#link = new Link(parts, configOf(options), hidden?.[ORIGIN] ?? 0);
    this.#copy = this.#link.native.copier();
    if (this.#link.config.controls) this.#listener.tickComing = () => this.#drive();
    this.#link.storage.listeners.add(this.#listener);
    noteOpened(world, this);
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

  /** Neither clients nor histories will interpolate towards the values that the entity has been given. */
  teleport(entity: Entity): void {
    this.#link.checkOpen();
    const { entities, mode, tell } = this.#link.storage;
    if (!entities.isAliveHandle(entity)) return;
    this.#teleported.set(indexOf(entity), entity);
    const { tick } = this.#world;
    tell.teleported?.(tick + 1, entity);
    // The move may have been part of the tick that has just ended.
    if (this.#hasStepped && !mode.isIn(SIMULATION)) tell.teleported?.(tick, entity);
  }

  /** Totals for all peers that it has had. */
  stats(): ReplicatorStats {
    this.#link.checkOpen();
    const { packets, bytes, components } = statsOf(this.#link);
    return { packets, bytes, components };
  }

  /**
   * Makes a packet for every peer that is not paused. Each fills an `ArrayBuffer` of its own, which
   * is then yours. If `send` throws, the other peers are served, and that one starts from a full
   * state.
   *
   * Each packet fills an `ArrayBuffer` of its own, and is made even if nothing has changed, since
   * it carries the tick. If `send` throws, the other peers are served, a reliable peer is
   * resynchronised, and then this throws. An iteration or an observer refuses it.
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
    for (const peer of this.peers) peer.close();
    this.#teleported.clear();
    this.#link.dispose();
    this.#link.storage.listeners.toggle(this.#listener, false);
    noteDisposed(this.#world, this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #drive(): void {
    LivePeer.drive([...this.#peers.values()], this.#world.tick + 1);
  }

  #endPass(pass: Pass): void {
    if (pass === "frame") return;
    const { native, storage } = this.#link;
    this.#hasStepped = true;
    if (storage.moments.settled === Number.MAX_SAFE_INTEGER) return;
    storage.mirror.sync();
    native.endTick(this.#world.tick, storage.moments.settled);
  }

  #restored(isRollback: boolean): void {
    this.#link.native.restored();
    for (const peer of this.#peers.values()) {
      LivePeer.restored(peer);
      if (!isRollback) LivePeer.forgetInputs(peer);
    }
  }

  /** Returns the length of each peer's packet. */
  #assemble(): Float64Array {
    const { native, indexed, writes, storage } = this.#link;
    const { mirror, moments } = storage;
    const views = this.#viewRequests();
    const query = indexed?.native().id;
    mirror.sync();
    const written = writes.take(this.#teleported.values());
    this.#teleported.clear();
    this.#hasStepped = false;
    for (const view of views) native.addSharedView(...view);
    return native.encode(this.#world.tick, moments.settled, mirror.usedSlots, query, written);
  }

  #viewRequests() {
    let viewers: Map<LiveSharedView, number[]> | undefined;
    for (const [id, { views }] of this.#peers) {
      for (const view of views) {
        viewers ??= new Map();
        viewers.get(view)?.push(id) ?? viewers.set(view, [id]);
      }
    }
    return Array.from(
      viewers ?? [],
      ([view, ids]) => [...LiveSharedView.requestOf(view), Uint32Array.from(ids)] as const,
    );
  }

  #deliver(lengths: Float64Array, send: (peer: Peer, bytes: Bytes) => void): void {
    tryEach([...this.#peers], ([id, peer]) => {
      if (peer.closed || !lengths[id]) return;
      try {
        const report = LivePeer.reportOf(peer, this.#world.tick);
        const bytes = allocate(Uint8Array, (report?.length ?? 0) + lengths[id]);
        if (report) bytes.set(report);
        this.#copy(id, report ? bytes.subarray(report.length) : bytes);
        send(peer, bytes);
      } catch (thrown) {
        // An unreliable peer has merely lost a packet.
        if (peer.reliable) peer.resync();
        throw thrown;
      }
    });
  }
}
