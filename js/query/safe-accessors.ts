// The accessors of callbacks that may copy or keep them.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Access } from "../schema/conditions.js";
import type { NumberArray } from "../schema/fields/codec.js";
import type { FieldInfo } from "../schema/info.js";
import { type SafeRowAccessorClass, safeRowAccessor } from "../store/accessors.js";
import type { ComponentState } from "../store/component-state.js";
import { EntityCache } from "../store/entity-cache.js";
import type { ColumnSet } from "../store/table.js";
import { lentBuffers } from "./read-only-check.js";

/** Those of one component and access in one world. */
export class SafeAccessors {
  static readonly #all = new WeakMap<ComponentState, SafeAccessors[]>();
  /** None where an entity has no single row. */
  readonly cache: EntityCache | undefined;
  readonly #storage: TrackedStorage;
  readonly #Accessor: SafeRowAccessorClass;
  /** Removed values are a copy, which no later change can reach. */
  readonly #lastsForever: boolean;

  private constructor(storage: TrackedStorage, access: Access) {
    const hasOneRow = !access.removed && access.info.kind !== "relation";
    this.cache = hasOneRow ? new EntityCache(storage.mirror) : undefined;
    this.#storage = storage;
    this.#Accessor = safeRowAccessor(access);
    this.#lastsForever = access.removed;
  }

  static of(storage: TrackedStorage, state: ComponentState, access: Access): SafeAccessors {
    const kinds = SafeAccessors.#all.get(state) ?? [];
    const kind = access.removed ? 2 : Number(access.writable);
    if (kinds[kind] === undefined) {
      kinds[kind] = new SafeAccessors(storage, access);
      SafeAccessors.#all.set(state, kinds);
    }
    return kinds[kind];
  }

  make(entity: number, columns: ColumnSet, row: number): object {
    const { serial } = this.#storage.commandBuffer;
    const accessor = new this.#Accessor(this, entity, columns, row, serial);
    this.cache?.set(entity, accessor);
    return accessor;
  }

  /** No row moves until the outermost iteration ends. */
  isOpen(serial: number): boolean {
    const { commandBuffer } = this.#storage;
    return (commandBuffer.serial === serial && commandBuffer.isIterating) || this.#lastsForever;
  }

  lend(field: FieldInfo, view: NumberArray): NumberArray {
    const isWatched = this.#storage.checks && !this.#lastsForever;
    return isWatched ? lentBuffers(this.#storage).lend(field, view) : view;
  }
}
