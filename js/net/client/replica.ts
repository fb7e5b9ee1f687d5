import { Blender } from "../../model/blend.js";
import { on } from "../../model/observer.js";
import type { EventReader, ReadonlyTilemap, WorldReader } from "../../schema/api/reader.js";
import type { Bytes } from "../../schema/bytes.js";
import { checkInteger, checkOptions, EcsError, expected } from "../../schema/errors/index.js";
import type { NumberArray } from "../../schema/fields/codec.js";
import { type ComponentInfo, infoOfKind } from "../../schema/info.js";
import type { EventChannel, Schema, Tilemap } from "../../schema/types.js";
import { Connection, readHeader } from "./connection.js";
import { byName, checkList, ownInfo, replicableInfo } from "./definitions.js";
import { Inbox, readEvents } from "./events.js";
import type { Update } from "./history.js";
import { type Binary, bytesOf, Input, REPORT } from "./input.js";
import { Catalog, type Layout } from "./layouts.js";
import { readManifest } from "./manifest.js";
import { Observers } from "./observers.js";
import { Between } from "./past.js";
import { Present } from "./present.js";
import { Queries } from "./query.js";
import { Reads } from "./reads.js";
import { readRecords } from "./records.js";
import { CellChanges, Tilemaps } from "./tilemaps.js";
import type { ReplicaOn, ReplicaOptions, ReplicaPast, Replicated } from "./types.js";

const MAX_HISTORY_TICKS = 4096;

/** Hears of each packet while the versions that it replaces are still there. */
type Listener = (update: Update, tilemaps: ReadonlySet<ComponentInfo>) => void;

class Past extends Reads {
  readonly tick: number;

  constructor(between: Between, present: Queries) {
    super(new Queries(between, present));
    this.tick = between.tick;
  }
}

/**
 * A client's copy of what one peer may see, under the server's handles.
 *
 * Its queries take every term but `write`, `added`, `changed` and `removed`, and go by entity
 * index. Observers fire during `apply`: those of a loss while the old state can be read, and the
 * others once the new is there. An exit's reason is `"despawned"`, `"left"` (the view) or
 * `"changed"`. `"restore"` fires after each full state.
 *
 * One replica can go on with a new connection. After `BAD_PACKET` or `PACKET_OUT_OF_ORDER`, have
 * the server call `peer.resync()`, or connect again.
 */
export class Replica extends Reads implements WorldReader {
  readonly #present: Present;
  readonly #queries: Queries;
  readonly #observers: Observers;
  readonly #connection = new Connection();
  readonly #inboxes = new Map<ComponentInfo, Set<Inbox>>();
  readonly #tilemaps = new Tilemaps();
  readonly #listeners: Listener[] = [];
  readonly #isTolerant: boolean;
  /** By their manifests, so that a full state brings no new layouts. */
  readonly #catalogs = new Map<string, Catalog>();
  #catalog = new Catalog([], []);

  /** It needs every definition that the server lists, in any order. The server's own list will do. */
  constructor(definitions: readonly Replicated[], options: ReplicaOptions = {}) {
    checkList(definitions, "the definitions of a replica");
    checkOptions(options, "new Replica", ["historyTicks", "interpolate", "unknown"]);
    const { historyTicks = 32, interpolate, unknown = "throw" } = options;
    if (unknown !== "throw" && unknown !== "skip")
      throw expected('unknown must be "throw" or "skip"', unknown);
    const known = byName(Array.from(definitions, replicableInfo));
    checkInteger(historyTicks, "historyTicks", 0, MAX_HISTORY_TICKS);
    const present = new Present(known, new Blender(interpolate), historyTicks);
    const queries = new Queries(present);
    super(queries);
    this.#queries = queries;
    this.#present = present;
    this.#observers = new Observers(present);
    this.#isTolerant = unknown === "skip";
  }

  /** @internal */
  static partsOf(replica: Replica) {
    const listen = (listener: Listener) => void replica.#listeners.push(listener);
    return { present: replica.#present, connection: replica.#connection, listen };
  }

  /** The server's tick in the last packet. */
  get tick(): number {
    return this.#present.tick;
  }

  get entityCount(): number {
    return this.#present.entityCount;
  }

  /**
   * Applies all of a packet, or throws and applies none. Returns false for an unreliable packet that
   * is repeated or has been overtaken.
   */
  apply(packet: Binary): boolean {
    if (this.#observers.isFiring) {
      const message = "apply() cannot run in an observer: call it afterwards";
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
    const bytes = bytesOf(packet);
    if (bytes === undefined) {
      const rule = 'apply takes bytes (give a WebSocket the binaryType "arraybuffer")';
      throw expected(rule, packet);
    }
    const input = new Input(bytes[0] === REPORT ? bytes.subarray(bytes[1]) : bytes);
    const header = readHeader(input);
    const verdict = this.#connection.judge(header);
    if (verdict === "stale") return false;
    const isFresh = verdict === "fresh";
    const listed = header.start === undefined ? undefined : this.#readCatalog(input);
    const catalog = (isFresh && listed) || this.#catalog;
    const layouts: Layout[] = [];
    for (let left = input.varint(); left > 0; left--) layouts.push(catalog.readLayout(input));
    const events = readEvents(input, catalog.events);
    const cellChanges = new CellChanges(catalog.tilemaps);
    const update = readRecords(input, this.#present, { header, isFresh, layouts, cellChanges });
    this.#observers.announce(update, () => {
      this.#catalog = catalog;
      this.#connection.applied(header, isFresh);
      const tilemaps = this.#tilemaps.commit(cellChanges, isFresh);
      for (const listener of this.#listeners) listener(update, tilemaps);
      this.#present.commit(update);
      for (const [info, row] of events)
        for (const inbox of this.#inboxes.get(info) ?? []) Inbox.push(inbox, row);
      return tilemaps;
    });
    return true;
  }

  /** On an unreliable connection, send this to `peer.ack` after each packet, or every few. */
  ack(): Bytes {
    return this.#connection.acknowledgement();
  }

  /** The interpolated past. A tick outside the history gives its nearest end. */
  at(tick: number): ReplicaPast {
    if (typeof tick !== "number" || Number.isNaN(tick)) throw expected("at takes a tick", tick);
    return new Past(new Between(this.#present, tick), this.#queries);
  }

  /** A new position among a channel's events. Dispose of it when it is no longer read. */
  reader<S extends Schema>(event: EventChannel<S>): EventReader<S> {
    const info = ownInfo(this.#present.definitions, infoOfKind("event", event));
    const all = this.#inboxes.get(info) ?? new Set();
    this.#inboxes.set(info, all);
    return new Inbox(info, this.#present, all) as EventReader<S>;
  }

  /** A live view, which has the default in every cell until the server's arrive. */
  tilemap<Data extends NumberArray>(tilemap: Tilemap<Data>): ReadonlyTilemap<Data> {
    const info = ownInfo(this.#present.definitions, infoOfKind("tilemap", tilemap));
    return this.#tilemaps.of(info) as ReadonlyTilemap<Data>;
  }

  /** Observes what packets change, and returns the way to stop. */
  readonly on: ReplicaOn = (...given: unknown[]) => on(this.#observers, given);

  #readCatalog(input: Input): Catalog {
    const { definitions, versions } = this.#present;
    const [listed, key] = input.keyed(() => readManifest(input, definitions, this.#isTolerant));
    const catalog = this.#catalogs.get(key) ?? new Catalog(listed, versions.layouts);
    this.#catalogs.set(key, catalog);
    return catalog;
  }
}
