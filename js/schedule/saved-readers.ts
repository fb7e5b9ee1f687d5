import { LiveEventReader } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import { type Bound, hasReaders } from "../systems/binder.js";
import { keyOf, readerKey, readersOf, type SystemReader } from "../systems/readers.js";
import type { SystemList } from "./system-list.js";

/** What a snapshot says of a guest's reader. */
export interface GuestReader {
  readonly system: string;
  readonly info: ComponentInfo;
  readonly interest: number;
  readonly ordinal: number;
}

/** A system that a tick has run without its being added. Like those that are, it goes by its name. */
interface Guest {
  readonly readers: SystemReader[];
  /** None if a restore has brought it and it has not run here yet. Its readers then stand in. */
  readonly bound?: Bound;
}

const GUEST = { isFixed: false, isGuest: true, isRewound: true };

/** Knows which readers a snapshot saves, and which of those belong to the simulation. */
export class SavedReaders {
  #revision = 0;
  readonly #runByTicks = new WeakSet<Bound>();
  readonly #runByHand = new WeakSet<Bound>();
  #guests = new Map<string, Guest>();

  constructor(
    private readonly storage: TrackedStorage,
    private readonly systemList: SystemList,
  ) {}

  /** Moves whenever `list` would give something else. */
  get revision(): number {
    return this.#revision + this.systemList.revision;
  }

  list(): SystemReader[] {
    const { all, phases } = this.systemList;
    const added = all.flatMap((bound) => {
      const loop = phases.loopOf(bound.system.placement.phase, "");
      const isOutside = loop === "frame" || (loop === "manual" && this.#runByHand.has(bound));
      const isRewound = !isOutside || this.#runByTicks.has(bound);
      return readersOf(bound, { isFixed: loop === "fixed", isGuest: false, isRewound });
    });
    const names = new Set(all.map(({ system }) => system.name));
    const guests = [...this.#guests].filter(([name]) => !names.has(name));
    return added.concat(guests.flatMap(([, { readers }]) => readers));
  }

  /** To be called before `runSystem` or `runPhase` runs a system. */
  noteRun(bound: Bound, isByTick: boolean): void {
    const runs = isByTick ? this.#runByTicks : this.#runByHand;
    if (runs.has(bound) || !hasReaders(bound)) return;
    runs.add(bound);
    this.#revision++;
    if (isByTick && !this.systemList.all.includes(bound)) this.#receive(bound);
  }

  noteReplaced(old: Bound, next: Bound): void {
    for (const runs of [this.#runByTicks, this.#runByHand]) if (runs.has(old)) runs.add(next);
  }

  /** Has exactly these guests during `restore` and, unless that throws, after it. */
  withGuests(saved: readonly GuestReader[], restore: () => void): void {
    const [before, guests] = [this.#guests, new Map<string, Guest>()];
    if (saved.length === 0 && before.size === 0) {
      restore();
      return;
    }
    const known = new Set(this.list().map(keyOf));
    const isKnown = (it: GuestReader) =>
      known.has(readerKey(it.system, it.info.name, it.interest, it.ordinal));
    const strangers = new Set(saved.filter((it) => !isKnown(it)).map((it) => it.system));
    let dropped = [guests, before];
    try {
      for (const reader of saved) {
        const old = before.get(reader.system);
        if (strangers.has(reader.system)) {
          const guest = guests.get(reader.system) ?? { readers: [] };
          guests.set(reader.system, guest);
          guest.readers.push(this.#standInFor(reader));
        } else if (old !== undefined) guests.set(reader.system, old);
      }
      this.#setGuests(guests);
      restore();
      dropped = [before, guests];
    } finally {
      const [going, staying] = dropped;
      this.#setGuests(staying);
      for (const [name, guest] of going) if (staying.get(name) !== guest) this.#dismiss(guest);
    }
  }

  #setGuests(guests: Map<string, Guest>): void {
    this.#guests = guests;
    this.#revision++;
  }

  #receive(bound: Bound): void {
    const { name } = bound.system;
    const [old, guest] = [this.#guests.get(name), { bound, readers: readersOf(bound, GUEST) }];
    this.#guests.set(name, guest);
    bound.releases.push(() => {
      if (this.#guests.get(name) === guest) this.#guests.delete(name);
      this.#revision++;
    });
    if (old === undefined) return;
    const byKey = new Map(old.readers.map((reader) => [keyOf(reader), reader]));
    for (const reader of guest.readers) {
      const [from, { state }] = [byKey.get(keyOf(reader)), reader.subscription];
      if (from === undefined || from.subscription.state !== state) continue;
      if (from.events) LiveEventReader.putBack(from.events);
      this.storage.comparison.transfer(from.subscription, reader.subscription);
      for (const entry of from.unseen ?? []) reader.unseen?.set(...entry);
    }
    this.#dismiss(old);
  }

  #standInFor({ system, info, interest, ordinal }: GuestReader): SystemReader {
    const state = this.storage.components.stateOf(info);
    const subscription = this.storage.comparison.subscribe(state, interest);
    const objects = interest === layout.interestBacklog ? state.objects : undefined;
    const unseen = objects && new Map<Entity, unknown>();
    if (unseen) objects?.lastValues.add(unseen);
    return { ...GUEST, system, subscription, ordinal, unseen };
  }

  #dismiss({ bound, readers }: Guest): void {
    if (bound !== undefined && !this.systemList.all.some(({ system }) => system === bound.system))
      this.systemList.dismiss(bound.system);
    for (const { subscription, unseen } of bound === undefined ? readers : []) {
      if (unseen) subscription.state.objects?.lastValues.delete(unseen);
      this.storage.comparison.unsubscribe(subscription);
    }
  }
}
