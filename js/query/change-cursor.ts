// A reader's place among the changes: its subscriptions, and what they have that it has not seen.

import { takenRows } from "../changes/backlog.js";
import type { Subscription } from "../changes/comparison.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import type { Leaf } from "../schema/conditions.js";
import { DISABLED } from "../schema/define.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import type { Shape } from "../schema/shape.js";
import type { ColumnSet } from "../store/table.js";

const { interestAdded, interestChanged, interestBacklog } = layout;
const INTERESTS = { added: interestAdded, changed: interestChanged };

/** What a `removed` term gives: columns, or objects by entity. */
export type LastValues = ColumnSet | Map<Entity, unknown> | undefined;

export class ChangeCursor {
  /** For `removed` of an object component, the last objects. */
  readonly unseenObjects = new Map<Entity, unknown>();
  readonly #byTerm = new Map<Leaf | "removed", Subscription>();
  /** These keep the changes of disabled entities for the others. */
  readonly #lots = new Map<Subscription, Subscription>();

  constructor(
    private readonly storage: TrackedStorage,
    { leaves, removed, includesDisabled }: Shape,
  ) {
    for (const leaf of leaves) {
      if ((leaf.test === "added" || leaf.test === "changed") && !this.#byTerm.has(leaf))
        this.#byTerm.set(leaf, this.#subscribe(leaf.info, INTERESTS[leaf.test]));
    }
    if (removed !== undefined) {
      this.#byTerm.set("removed", this.#subscribe(removed.info, interestBacklog));
      this.of("removed").state.objects?.lastValues.add(this.unseenObjects);
    }
    if (!includesDisabled) for (const it of this.#byTerm.values()) this.#addLot(it);
  }

  /** Snapshots tell them apart by this order. */
  get subscriptions(): Subscription[] {
    return [...this.#byTerm.values(), ...this.#lots.values()];
  }

  of(term: Leaf | "removed"): Subscription {
    return this.#byTerm.get(term) as Subscription;
  }

  /** To be called when an iteration has taken the removals. */
  takeLastValues(): LastValues {
    const removals = this.#byTerm.get("removed");
    if (removals === undefined) return undefined;
    if (removals.state.objects === undefined) return takenRows(this.storage, removals)[0];
    const [objects, { native }] = [new Map<Entity, unknown>(), this.storage.mirror];
    if (this.unseenObjects.size === 0) return objects;
    const [component, lot] = [removals.state.info.id, this.#lots.get(removals)];
    for (const entity of (native.consumedRemovals(component, removals.id) ?? []) as Entity[])
      objects.set(entity, this.unseenObjects.get(entity));
    for (const entity of objects.keys()) this.unseenObjects.delete(entity);
    // Any others belong to a backlog that was dropped.
    if (!lot || native.backlogCount(component, lot.id, false) === 0) this.unseenObjects.clear();
    return objects;
  }

  /** What the last iteration took of these entities waits again. */
  putBack(entities: Float64Array, lastValues: LastValues): void {
    if (this.storage.replaysFormat1) return;
    for (const { state, id } of this.#byTerm.values())
      this.storage.mirror.note((native) => native.putBack(state.info.id, id, entities));
    if (!(lastValues instanceof Map)) return;
    for (const entity of entities as Iterable<number> as Iterable<Entity>)
      if (!this.unseenObjects.has(entity)) this.unseenObjects.set(entity, lastValues.get(entity));
  }

  close(): void {
    for (const subscription of this.subscriptions) {
      subscription.state.objects?.lastValues.delete(this.unseenObjects);
      this.storage.comparison.unsubscribe(subscription);
    }
    this.#byTerm.clear();
    this.#lots.clear();
  }

  #subscribe(info: ComponentInfo, interest: number): Subscription {
    return this.storage.comparison.subscribe(this.storage.components.stateOf(info), interest);
  }

  #addLot(reader: Subscription): void {
    const { info } = reader.state;
    if (info.kind === "singleton") return;
    const hasBacklog = reader.interest === interestBacklog;
    const lot = this.#subscribe(info, hasBacklog ? interestBacklog : interestAdded);
    this.#lots.set(reader, lot);
    this.storage.mirror.note((native) => native.parkIn(info.id, reader.id, lot.id, DISABLED.id));
  }
}
