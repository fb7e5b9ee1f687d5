// `world.store` stands in front of the native store. A native call made past the views would leave
// them out of step, so users never get that object.
import { needsAddon } from "../host/addon.js";
import { tableBuffers } from "../host/memory.js";
import type { Store as PublicStore, TableInfo } from "../schema/api/store.js";
import { EcsError, expected } from "../schema/errors/index.js";
import { Mirror } from "./mirror.js";

const mirrors = new WeakMap<object, Mirror>();

/** The native object stays behind it, since a call on that would leave the mirror out of step. */
const StoreClass = class Store {
  constructor(mirror: unknown) {
    if (!(mirror instanceof Mirror))
      throw new EcsError("INVALID_ARGUMENT", "a Store comes with its world: use world.store");
    mirrors.set(this, mirror);
  }

  get epoch(): number {
    return mirrorOf(this).change((native) => native.epoch);
  }

  tables(): TableInfo[] {
    return mirrorOf(this).change((native) => native.tables());
  }

  buffer(table: number | TableInfo): ArrayBuffer {
    const id = typeof table === "object" ? table?.id : table;
    if (typeof id !== "number") throw expected("expected an entry of tables(), or its id", table);
    const mirror = mirrorOf(this);
    needsAddon("store.buffer()", "in WebAssembly all tables share one buffer, so use chunks");
    mirror.isExposed = true;
    const buffer = mirror.change((native) => native.buffer(id));
    tableBuffers.add(buffer);
    return buffer;
  }
};

export type Store = PublicStore;
export const Store = StoreClass as unknown as abstract new () => Store;

export const storeOf = (mirror: Mirror): Store => new StoreClass(mirror);

export function mirrorOf(store: Store): Mirror {
  const mirror = mirrors.get(store);
  if (mirror === undefined) throw expected("expected a world's store", store);
  return mirror;
}
