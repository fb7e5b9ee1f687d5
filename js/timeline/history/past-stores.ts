import { TrackedStorage } from "../../changes/tracked-storage.js";
import { layout } from "../../host/addon.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Indexes } from "../../spatial/indexes.js";
import { holders } from "../../store/bulk.js";
import { open } from "../snapshot/bytes.js";
import { loadObjects } from "../snapshot/object-text.js";
import { restoreStore } from "../snapshot/restore.js";

const LIMITS = { maxEntities: layout.maxSlots, maxBytes: Number.MAX_SAFE_INTEGER, retention: 1 };
/** A moment between two ticks reads both. */
const FEWEST_STORES = 2;
/** What the stores may take together, and what once a tick has had to be unpacked twice. */
const USUAL_BYTES = 16 * 2 ** 20;
const MOST_BYTES = 256 * 2 ** 20;
/** What a store takes besides its tables. */
const BYTES_OF_EMPTY = 64 * 2 ** 10;

/** Lends a tick's snapshot for the length of a call. */
export type WithSnapshot = <T>(tick: number, use: (bytes: Uint8Array) => T) => T;

let unpacked = 0;

/** A store of its own that holds one past tick, so that this is read as any world is. */
export class PastStore {
  readonly storage = new TrackedStorage(LIMITS, false);
  readonly indexes = new Indexes(this.storage);
  tick = -1;
  /** Tells apart all ticks that have been unpacked, in whatever store. */
  serial = 0;
  bytes = BYTES_OF_EMPTY;
  /** When it was last read, by the count of reads and by the world's tick. */
  lastRead = 0;
  lastReadIn = 0;
  /** Loaded when first asked for. */
  readonly #objects = new Map<string, Map<Entity, unknown>>();

  constructor(private readonly withSnapshot: WithSnapshot) {}

  unpack(live: TrackedStorage, tick: number): void {
    const { components, mirror } = this.storage;
    this.tick = -1;
    this.#objects.clear();
    for (const { info } of live.components.byName.values()) components.stateOf(info);
    const measure = () => mirror.native.usedBytes() + BYTES_OF_EMPTY;
    this.withSnapshot(tick, (bytes) => {
      restoreStore(this.storage, bytes);
      if (measure() > 8 * bytes.length + 2 * BYTES_OF_EMPTY) mirror.compact();
    });
    [this.tick, this.serial, this.bytes] = [tick, ++unpacked, measure()];
  }

  /** The entity has the component. */
  objectOf(entity: Entity, info: ComponentInfo): unknown {
    let objects = this.#objects.get(info.name);
    if (objects === undefined) {
      const { definitions } = this.withSnapshot(this.tick, (bytes) => open(bytes).contents);
      const text = definitions.find(({ name }) => name === info.name)?.objects ?? "";
      const entities = holders(this.storage, info);
      objects = new Map(loadObjects(info, text).map((instance, at) => [entities[at], instance]));
      this.#objects.set(info.name, objects);
    }
    return objects.get(entity);
  }
}

/** The past ticks that have been read of late. */
export class PastStores {
  #stores: PastStore[] = [];
  readonly #byTick = new Map<number, PastStore>();
  /** The ticks that gave up their store for another. */
  readonly #evicted = new Set<number>();
  #reads = 0;

  constructor(
    private readonly live: TrackedStorage,
    private readonly withSnapshot: WithSnapshot,
  ) {}

  of(tick: number, present: number): PastStore {
    const store = this.#byTick.get(tick) ?? this.#unpack(tick);
    store.lastRead = ++this.#reads;
    store.lastReadIn = present;
    return store;
  }

  /** Forgets the ticks outside this range, and frees the stores that nobody has read during it. */
  keep(oldest: number, newest: number): void {
    if (this.#stores.length > 0 || this.#evicted.size > 0) this.#keep(oldest, newest);
  }

  /** Apart from `keep`, which would otherwise allocate for these closures in every tick. */
  #keep(oldest: number, newest: number): void {
    const isGone = (tick: number) => tick < oldest || tick > newest;
    for (const tick of this.#evicted) if (isGone(tick)) this.#evicted.delete(tick);
    this.#stores = this.#stores.filter((store) => {
      const isIdle = store.lastReadIn < oldest || oldest > newest;
      if (isIdle || isGone(store.tick)) this.#vacate(store);
      if (isIdle) store.storage.mirror.dispose();
      return !isIdle;
    });
  }

  #unpack(tick: number): PastStore {
    const store = this.#stores.find((it) => it.tick < 0) ?? this.#freeStore(tick);
    store.unpack(this.live, tick);
    this.#byTick.set(tick, store);
    return store;
  }

  #freeStore(tick: number): PastStore {
    const stores = this.#stores;
    const allowance = this.#evicted.has(tick) ? MOST_BYTES : USUAL_BYTES;
    const taken = stores.reduce((sum, { bytes }) => sum + bytes, 0);
    if (stores.length < FEWEST_STORES || taken + taken / stores.length <= allowance)
      return stores[stores.push(new PastStore(this.withSnapshot)) - 1];
    const oldest = stores.reduce((it, other) => (other.lastRead < it.lastRead ? other : it));
    this.#evicted.add(oldest.tick);
    this.#vacate(oldest);
    return oldest;
  }

  #vacate(store: PastStore): void {
    this.#byTick.delete(store.tick);
    store.tick = -1;
  }
}
