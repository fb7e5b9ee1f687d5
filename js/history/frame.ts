import { layout } from "../native/addon.js";
import { holders } from "../native/bulk.js";
import { Storage } from "../native/storage.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import { NO_BYTES } from "../snapshot/bytes.js";
import { loadObjects } from "../snapshot/object-text.js";
import { open } from "../snapshot/open.js";
import { restoreStore } from "../snapshot/restore.js";

const LIMITS = { maxEntities: layout.maxSlots, maxBytes: Number.MAX_SAFE_INTEGER, retention: 1 };

/** One tick's snapshot. Its memory serves a later tick once this one is forgotten. */
export class Frame {
  room: Uint8Array = NO_BYTES;
  length = 0;
  /** Whether `#storage` holds this tick. */
  isUnpacked = false;
  #storage: Storage | undefined;
  /** Loaded when first asked for. */
  readonly #objects = new Map<string, Map<Entity, unknown>>();

  get bytes(): Uint8Array {
    return this.room.subarray(0, this.length);
  }

  /** A store of its own that holds this tick, so that it is read as any world is. */
  unpacked(live: Storage): Storage {
    this.#storage ??= new Storage(LIMITS, false);
    if (this.isUnpacked) return this.#storage;
    this.#objects.clear();
    for (const { info } of live.components.byName.values()) this.#storage.components.stateOf(info);
    restoreStore(this.#storage, this.bytes);
    this.isUnpacked = true;
    return this.#storage;
  }

  /** It has been unpacked, and the entity has the component. */
  objectOf(entity: Entity, info: ComponentInfo): unknown {
    let objects = this.#objects.get(info.name);
    if (objects === undefined) {
      const saved = open(this.bytes).contents.definitions.find(({ name }) => name === info.name);
      const entities = holders(this.#storage as Storage, info);
      objects = new Map(
        loadObjects(info, saved?.objects ?? "").map((instance, at) => [entities[at], instance]),
      );
      this.#objects.set(info.name, objects);
    }
    return objects.get(entity);
  }

  dispose(): void {
    this.#storage?.mirror.dispose();
  }
}
