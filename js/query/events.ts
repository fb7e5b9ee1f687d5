import { layout, natively } from "../native/addon.js";
import type { Subscription } from "../native/comparison.js";
import type { Storage } from "../native/storage.js";
import type { ColumnSet } from "../native/table-view.js";
import { rowCode } from "../native/values.js";
import { checkFunction } from "../schema/check.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import type { EventReader } from "../schema/reader.js";
import { takenRows } from "./spools.js";

export type { EventReader };

/** Sending is not a structural change, so it happens at once even in a walk. */
export function emit(storage: Storage, event: Packed): void {
  storage.mirror.checkUnsealed("an event");
  storage.components.stateOf(event.components[0]);
  storage.journal.write(layout.opEmit, 0 as Entity, [event]);
  storage.tracer?.event(event.components[0].name);
}

export class LiveEventReader implements EventReader {
  readonly #storage: Storage;
  #subscription: Subscription | undefined;
  /** What was taken from the store and is left, if a callback threw. */
  #columns = {} as ColumnSet;
  #next = 0;
  #end = 0;
  /** The mirror's count of restores when that was taken. */
  #restores = 0;

  constructor(storage: Storage, info: ComponentInfo) {
    this.#storage = storage;
    this.#subscription = storage.comparison.subscribe(
      storage.components.stateOf(info),
      layout.interestSpooled,
    );
  }

  get count(): number {
    return this.#left() + this.#waiting(LiveEventReader.subscriptionOf(this));
  }

  /** The first of the events that were taken from the store and not given out, if there are any. */
  static unreadFrom(reader: LiveEventReader | undefined): number | undefined {
    return reader !== undefined && reader.#left() > 0 ? reader.#next : undefined;
  }

  static subscriptionOf(reader: LiveEventReader): Subscription {
    if (reader.#subscription !== undefined) return reader.#subscription;
    throw new EcsError("INVALID_ARGUMENT", "the reader has been disposed");
  }

  each(visit: (event: never) => void): void {
    checkFunction(visit, "the argument of each");
    const subscription = LiveEventReader.subscriptionOf(this);
    const { info } = subscription.state;
    this.#deliver(info, visit);
    if (this.#subscription === undefined || this.#waiting(subscription) === 0) return;
    natively(() => this.#storage.mirror.native.takeSpool(info.id, subscription.id));
    [this.#columns, this.#end] = takenRows(this.#storage, subscription);
    this.#next = 0;
    this.#restores = this.#storage.mirror.restores;
    this.#deliver(info, visit);
  }

  dispose(): void {
    if (this.#subscription !== undefined) this.#storage.comparison.unsubscribe(this.#subscription);
    this.#subscription = undefined;
    this.#end = this.#next;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #left(): number {
    return this.#restores === this.#storage.mirror.restores ? this.#end - this.#next : 0;
  }

  #waiting({ state, id }: Subscription): number {
    const { mirror } = this.#storage;
    mirror.sync();
    return natively(() => mirror.native.spoolCount(state.info.id, id, false));
  }

  #deliver(info: ComponentInfo, visit: (event: never) => void): void {
    const { copy } = rowCode(info);
    while (this.#left() > 0) visit(copy(this.#columns, this.#next++, undefined) as never);
  }
}
