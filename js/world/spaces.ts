import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import type { Space } from "../schema/api/entities.js";
import { CONDITION, Condition } from "../schema/conditions.js";
import { DISABLED, IN_SPACE, SPACE } from "../schema/define.js";
import { type Entity, type EntityArray, INDEXES } from "../schema/entity.js";
import { checkName, LABEL, refuseExtra } from "../schema/errors/index.js";
import { isHandle, pairOf } from "../schema/relations.js";
import type { BundleLike } from "../schema/types.js";
import { changeMany, holders } from "../store/bulk.js";
import { BUFFERING } from "../store/mode.js";
import { lookUp } from "../store/pairs.js";
import { despawn, resolveAdded, spawnResolved } from "../store/structure.js";
import { get } from "../store/values.js";

/** A handle that is never alive, for a space without members. */
const NO_ANCHOR = (INDEXES - 1) as Entity;
let made = 0;

/** A world's spaces. Each is a hidden entity, from its first spawn until it is despawned. */
export class Spaces {
  readonly #anchors = new Map<string, Entity>();
  readonly #id = made++;

  constructor(private readonly storage: TrackedStorage) {
    storage.listeners.add({ restored: () => this.#reload() });
  }

  /** How many of the world's entities are not its user's. */
  get count(): number {
    for (const [name, anchor] of this.#anchors)
      if (!this.storage.entities.isAlive(anchor)) this.#anchors.delete(name);
    return this.#anchors.size;
  }

  #reload(): void {
    const { storage } = this;
    this.#anchors.clear();
    if (!storage.components.byName.has(SPACE.name)) return;
    for (const anchor of holders(storage, SPACE)) this.#anchors.set(this.#nameOf(anchor), anchor);
  }

  of(entity: Entity): Space | null {
    const { storage } = this;
    if (this.#anchors.size === 0) return null;
    const anchor = storage.components.stateOf(IN_SPACE).targetOf(entity) as Entity;
    return anchor === 0 ? null : this.named(this.#nameOf(anchor));
  }

  named(name: string): Space {
    checkName(name, "a space");
    const { storage } = this;
    storage.components.stateOf(IN_SPACE);
    const anchor = () => this.#anchors.get(name) ?? NO_ANCHOR;
    const key = `space${this.#id}${JSON.stringify(name)}`;
    const membership = () => {
      if (!storage.entities.isAlive(anchor())) {
        const hidden = storage.components.resolve([SPACE.pack({ name }), DISABLED.bare]);
        this.#anchors.set(name, spawnResolved(storage, hidden));
      }
      return pairOf(IN_SPACE, anchor());
    };
    const forget = () => this.#anchors.delete(name);
    const space = {
      name,
      spawn: (...bundles: BundleLike[]) => {
        const packed = resolveAdded(storage, bundles);
        const isNew = !storage.entities.isAlive(anchor());
        if (isNew) storage.entities.reserve(2);
        const pair = membership();
        // The space may be despawned before a queued spawn has its turn.
        if (storage.mode.isIn(BUFFERING)) storage.applier.renewals.set(pair, membership);
        try {
          return spawnResolved(storage, [...packed, pair]);
        } catch (thrown) {
          if (isNew && space.entities().length === 0) despawn(storage, anchor());
          throw thrown;
        }
      },
      entities: (): EntityArray => lookUp(storage, "sources", anchor(), IN_SPACE),
      despawn(extra?: unknown) {
        // As an observer it is given an entity too, but no `this`.
        if (this === space && isHandle(extra))
          refuseExtra("a space's despawn", "it ends every member, and world.despawn one", extra);
        if (!storage.commandBuffer.isIterating) {
          despawn(storage, anchor());
          if (!storage.entities.isAlive(anchor())) forget();
          return;
        }
        // The anchor stays, for what the iteration goes on to spawn here.
        storage.commandBuffer.defer(() =>
          changeMany(storage, layout.opDespawn, space.entities(), []),
        );
      },
      [CONDITION]: Condition.of({ test: "pair", info: IN_SPACE, target: anchor }, key),
      [LABEL]: `the space ${name}`,
    };
    return Object.freeze(space) as unknown as Space;
  }

  #nameOf(anchor: Entity): string {
    return get(this.storage, anchor, SPACE.fields[0], undefined, true) as string;
  }
}
