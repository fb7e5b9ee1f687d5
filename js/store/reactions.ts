// What observers do to the world in answer to an edit: shown to a witness, or kept from taking effect.

import { SPACE } from "../schema/define.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import type { StateParts } from "./component-state.js";
import type { Components } from "./components.js";
import type { List, Listener, Listeners } from "./listeners.js";
import { type Cell, copiesOf, type ValueCopy } from "./value-copies.js";

/** It may read the world, which is then as it was before the change. */
export interface Witness {
  /** `null` stands for the singletons. */
  changing(entity: Entity | null): void;
  painting(cell: Cell): void;
  /** Gets all that a despawn takes. */
  dying(entities: Entity[]): void;
  spawned(entity: Entity): void;
}

type Callback = (...parameters: unknown[]) => unknown;

export class Reactions {
  /** From an observer's first call until all that it has queued is settled. */
  isUnderWay = false;
  /** Of what the running callbacks have opened for writing, oldest first. */
  readonly #copies: ValueCopy[] = [];
  /** The tilemaps of which those have all cells. */
  readonly #wholeMaps = new Set<ComponentInfo>();
  readonly #toldChanges = new Map<object, Set<string>>();
  #depth = 0;

  constructor(
    private readonly storage: StateParts & { components: Components; listeners: Listeners },
    /** Without one, observers are muted: they run, and change nothing. */
    private readonly witness: Witness | undefined,
  ) {}

  get isMuted(): boolean {
    return this.witness === undefined;
  }

  tell(observer: { event: string; callback: Callback }, parameters: unknown[]): void {
    const { event, callback } = observer;
    if (this.isMuted && event === "change") {
      // A mark cannot be taken back, and the write that should end the marking never stays.
      const told = this.#toldChanges.get(observer) ?? new Set();
      this.#toldChanges.set(observer, told);
      if (told.size === told.add(parameters.join()).size) return;
    }
    this.run(() => callback(...parameters));
  }

  /** Runs an observer, or a callback that one has deferred. */
  run(callback: () => void): void {
    const { listeners, mirror } = this.storage;
    if (!this.isUnderWay) mirror.endShortcuts();
    const first = this.#copies.length;
    this.isUnderWay = true;
    try {
      listeners.toggle(this.#copier, ++this.#depth > 0);
      callback();
    } finally {
      listeners.toggle(this.#copier, --this.#depth > 0);
      this.#settleWrites(first);
    }
  }

  beforeChange(entities: List): void {
    if (!this.isUnderWay) return;
    this.#settleWrites();
    for (const entity of entities)
      if (this.storage.entities.isAlive(entity)) this.witness?.changing(entity);
  }

  beforeDespawn(doomed: List): void {
    if (!this.isUnderWay) return;
    this.#settleWrites();
    const anchors = this.storage.components.byName.get(SPACE.name);
    this.witness?.dying([...doomed].filter((entity) => !anchors?.isOn(entity)));
  }

  afterSpawn(entities: List, bundles: readonly Packed[]): void {
    if (!this.isUnderWay || bundles.some(({ components }) => components.includes(SPACE))) return;
    for (const entity of entities) this.witness?.spawned(entity);
  }

  readonly #copier: Listener = {
    writing: (info, entity, target) => {
      if (this.#wholeMaps.has(info)) return;
      if (info.kind === "tilemap" && target === undefined) this.#wholeMaps.add(info);
      const state = this.storage.components.stateOf(info);
      for (const copy of copiesOf(state, entity, target)) this.#copies.push(copy);
    },
  };

  /** Puts the old values back: for good, or for the witness to see. */
  #settleWrites(first = 0): void {
    const { witness } = this;
    const copies = this.#copies.splice(first);
    this.#wholeMaps.clear();
    const written = new Set<Entity | null | Cell>();
    for (const copy of copies.toReversed()) copy.swap((what) => written.add(what));
    if (witness === undefined) return;
    try {
      for (const what of written) {
        if (what === null || typeof what === "number") witness.changing(what);
        else witness.painting(what);
      }
    } finally {
      for (const copy of copies) copy.swap();
    }
  }
}
