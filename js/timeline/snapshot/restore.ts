import { putEventsBack } from "../../changes/events.js";
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { layout } from "../../host/addon.js";
import type { GuestReader } from "../../schedule/saved-readers.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { holders } from "../../store/bulk.js";
import type { ComponentState } from "../../store/component-state.js";
import { keyOf, readerKey } from "../../systems/readers.js";
import type { Opened } from "./bytes.js";
import { conform } from "./conform.js";
import { definitionNamed } from "./definitions.js";
import type { Names } from "./names.js";
import { loadObjects, loadUnseen } from "./object-text.js";
import type { Saver, Simulation } from "./saver.js";

/** Puts a snapshot of its own definitions into a store, and leaves objects to the caller. */
export function restoreStore(
  { comparison, mirror }: TrackedStorage,
  bytes: Uint8Array,
  isRollback = false,
): void {
  // The store forgets these with the rest, but only if the restore succeeds.
  comparison.handOver();
  mirror.change((native) => native.restore(isRollback, bytes));
  mirror.restores++;
}

/** For readers that go on through a rollback. The result gives them the objects that it has removed. */
function removalsFor(
  storage: TrackedStorage,
  state: ComponentState,
  readers: Map<Entity, unknown>[],
): () => void {
  if (readers.length === 0) return () => {};
  const held = [...holders(storage, state.info)].map((it) => [it, state.objects?.of(it)] as const);
  const waiting = readers.map((unseen) => [...unseen]);
  return () => {
    const removed = held.filter(([entity]) => !state.isOn(entity));
    readers.forEach((unseen, at) => {
      for (const [entity, instance] of [...waiting[at], ...removed]) unseen.set(entity, instance);
    });
  };
}

/** One snapshot on its way into one world. Until `install`, nothing changes. */
export class Restoration {
  readonly #opened: Opened;
  readonly #readerKeys: ReadonlySet<string>;
  readonly #objects: Map<ComponentInfo, unknown[]>;
  readonly #guests: GuestReader[] = [];
  /** The removed objects that wait for each reader. */
  readonly #unseen = new Map<string, Map<Entity, unknown>>();

  /** It calls users' `migrate` and `load`. */
  constructor(
    private readonly simulation: Simulation,
    private readonly saver: Saver,
    given: Opened,
    private readonly names: Names,
  ) {
    const { storage } = simulation;
    this.#readerKeys = new Set(saver.nameReaders().map(keyOf));
    this.#opened = conform(storage, given, names, this.#readerKeys);
    const { definitions, readers: saved } = this.#opened.contents;
    const infos = definitions.map(({ name }) => definitionNamed(storage, name) as ComponentInfo);
    this.#objects = new Map(
      infos.map((info, at) => [info, loadObjects(info, definitions[at].objects)]),
    );
    for (const { system, definition, interest, ordinal, objects, losers, isGuest } of saved) {
      const info = infos[definition];
      const key = readerKey(system, info.name, interest, ordinal);
      if (isGuest) this.#guests.push({ system, info, interest, ordinal });
      const readsObjects = info.kind === "object" && interest === layout.interestBacklog;
      if (readsObjects && (isGuest || this.#readerKeys.has(key)))
        this.#unseen.set(key, loadUnseen(info, objects, losers));
    }
  }

  /** A tick of its history, checked, and as this world would have written it. */
  conformEarlier(opened: Opened): Opened {
    const { storage } = this.simulation;
    const conformed = conform(storage, opened, this.names, this.#readerKeys);
    storage.mirror.native.checkFit(conformed.bytes);
    return conformed;
  }

  /** Those of these entities that it has alive. It throws what `install` would. */
  survivors(entities: ReadonlySet<Entity>): Set<Entity> {
    const list = Float64Array.from(entities);
    this.simulation.storage.mirror.change((native) => native.tryRestore(this.#opened.bytes, list));
    return new Set(list.filter((entity) => entity !== 0) as Iterable<Entity>);
  }

  /** Replaces the world's state, or throws and changes nothing. Transient components stay. */
  install(): void {
    const { storage, schedule, random } = this.simulation;
    const { contents } = this.#opened;
    schedule.readers.withGuests(this.#guests, () => this.#replaceData(storage));
    schedule.tick = contents.tick;
    const startup = new Map(contents.startup);
    schedule.systemList.restoreStartup(startup, contents.tick, this.names.isRollback);
    random.seed = contents.seed;
    random.resume(contents.tick, contents.draws);
  }

  #replaceData(storage: TrackedStorage): void {
    const { isRollback } = this.names;
    putEventsBack(storage);
    const readers = this.saver.nameReaders().filter((it) => it.isRewound || !isRollback);
    const rewound = new Set(readers.map(({ unseen }) => unseen));
    const saved = storage.components.withObjects.filter(({ info }) => !info.traits.transient);
    const removals = saved.map((state) => {
      const going = isRollback ? [...(state.objects?.lastValues ?? [])] : [];
      const goingOn = going.filter((unseen) => !rewound.has(unseen));
      return removalsFor(storage, state, goingOn);
    });
    restoreStore(storage, this.#opened.bytes, isRollback);

    for (const { info, objects } of saved) {
      const loaded = this.#objects.get(info) ?? [];
      objects?.replaceAll(loaded.length > 0 ? holders(storage, info) : [], loaded);
    }
    for (const tell of removals) tell();
    for (const reader of readers)
      for (const entry of this.#unseen.get(keyOf(reader)) ?? []) reader.unseen?.set(...entry);
  }
}
