import { layout } from "../host/addon.js";
import type { EventReader } from "../schema/api/reader.js";
import type { Entity } from "../schema/entity.js";
import { checkFunction, EcsError } from "../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { SIMULATION } from "../store/mode.js";
import type { ColumnSet } from "../store/table.js";
import { rowCode } from "../store/values.js";
import { takenRows } from "./backlog.js";
import type { Subscription } from "./comparison.js";
import type { TrackedStorage } from "./tracked-storage.js";

/** Sending is not a structural change, so it happens at once even in an iteration. */
export function emit(storage: TrackedStorage, event: Packed): void {
  storage.mode.checkWrite("an event");
  const { witnesses } = storage.components.stateOf(event.components[0]);
  storage.journal.write(layout.opEmit, storage.moments.now as Entity, [event]);
  if (witnesses > 0) storage.mirror.sync();
  storage.tracer?.event(event.components[0].name, 1);
}

/** The last moment that a reader need not remember. A rollback takes the simulation's back. */
export function settledForReader({ moments, mode }: TrackedStorage, isOfSystem: boolean): number {
  return isOfSystem && mode.isIn(SIMULATION) ? moments.now : moments.settled;
}

/** Each world's readers. */
const readers = new WeakMap<TrackedStorage, Set<LiveEventReader>>();

/** Lets the store have all events that have not been given out. */
export function putEventsBack(storage: TrackedStorage): void {
  for (const reader of readers.get(storage) ?? []) LiveEventReader.putBack(reader);
}

export class LiveEventReader implements EventReader {
  readonly #storage: TrackedStorage;
  readonly #isOfSystem: boolean;
  #subscription: Subscription | undefined;
  /** What was taken from the store and is left, if a callback threw. */
  #columns = {} as ColumnSet;
  #next = 0;
  #end = 0;

  constructor(storage: TrackedStorage, info: ComponentInfo, isOfSystem = false) {
    this.#isOfSystem = isOfSystem;
    this.#storage = storage;
    const state = storage.components.stateOf(info);
    this.#subscription = storage.comparison.subscribe(state, layout.interestBacklog);
    readers.set(storage, (readers.get(storage) ?? new Set()).add(this));
  }

  get count(): number {
    return this.#left() + this.#waiting(LiveEventReader.subscriptionOf(this));
  }

  /** The first of the events that were taken from the store and not given out, if there are any. */
  static unreadFrom(reader: LiveEventReader | undefined): number | undefined {
    return reader !== undefined && reader.#left() > 0 ? reader.#next : undefined;
  }

  static putBack(reader: LiveEventReader): void {
    if (reader.#left() > 0) LiveEventReader.#putBack(reader);
  }

  /** Apart, since its closure would be allocated in every run of a system. */
  static #putBack(reader: LiveEventReader): void {
    const { state, id } = LiveEventReader.subscriptionOf(reader);
    reader.#storage.mirror.change((it) => it.putEventsBack(state.info.id, id, reader.#next));
    reader.#finish();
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
    const settled = settledForReader(this.#storage, this.#isOfSystem);
    this.#storage.mirror.native.takeEvents(info.id, subscription.id, settled);
    [this.#columns, this.#end] = takenRows(this.#storage, subscription);
    this.#next = 0;
    this.#deliver(info, visit);
  }

  dispose(): void {
    if (this.#subscription !== undefined) this.#storage.comparison.unsubscribe(this.#subscription);
    this.#subscription = undefined;
    readers.get(this.#storage)?.delete(this);
    this.#finish();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #left(): number {
    return this.#end - this.#next;
  }

  #finish(): void {
    this.#end = this.#next;
  }

  #waiting({ state, id }: Subscription): number {
    const { mirror } = this.#storage;
    mirror.sync();
    return mirror.native.backlogCount(state.info.id, id, false);
  }

  #deliver(info: ComponentInfo, visit: (event: never) => void): void {
    const { copy } = rowCode(info);
    while (this.#left() > 0) visit(copy(this.#columns, this.#next++, undefined) as never);
  }
}
