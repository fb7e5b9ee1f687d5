// A reader's place among the changes: its subscriptions, and what they have that it has not seen.
//
// A disabled entity's changes are parked. An iteration moves them to a second subscriber, and a
// third lists who has been enabled, so a pool at rest costs a reader nothing. An iteration that
// throws puts what it had not reached back where it came from.

import { takenRows } from "../changes/backlog.js";
import type { Subscription } from "../changes/comparison.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import type { Access, Leaf } from "../schema/conditions.js";
import { DISABLED } from "../schema/define.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import type { Shape } from "../schema/shape.js";
import type { ComponentState } from "../store/component-state.js";
import type { ColumnSet } from "../store/table.js";

const { interestAdded, interestChanged, interestBacklog } = layout;
const INTERESTS = { added: interestAdded, changed: interestChanged };

type Objects = Map<Entity, unknown>;
/** What each `removed` term gives: columns, or objects by entity. */
export type LastValues = ReadonlyMap<Access, ColumnSet | Objects>;

export class ChangeCursor {
  readonly #byTerm = new Map<Leaf | Access, Subscription>();
  /** These keep the changes of disabled entities for the others. */
  readonly #lots = new Map<Subscription, Subscription>();
  /** For `removed` of each object component, the last objects. */
  readonly #unseen = new Map<ComponentState, Objects>();
  readonly #removals: readonly Access[];

  constructor(
    private readonly storage: TrackedStorage,
    { leaves, removals, includesDisabled }: Shape,
  ) {
    this.#removals = removals;
    for (const leaf of leaves) {
      if ((leaf.test === "added" || leaf.test === "changed") && !this.#byTerm.has(leaf))
        this.#byTerm.set(leaf, this.#subscribe(leaf.info, INTERESTS[leaf.test]));
    }
    for (const term of removals) {
      this.#byTerm.set(term, this.#subscribe(term.info, interestBacklog));
      const [{ state }, unseen] = [this.of(term), new Map<Entity, unknown>()];
      if (state.objects?.lastValues.add(unseen)) this.#unseen.set(state, unseen);
    }
    if (!includesDisabled) for (const it of this.#byTerm.values()) this.#addLot(it);
  }

  /** Snapshots tell them apart by this order. */
  get subscriptions(): Subscription[] {
    return [...this.#byTerm.values(), ...this.#lots.values()];
  }

  of(term: Leaf | Access): Subscription {
    return this.#byTerm.get(term) as Subscription;
  }

  /** The removed objects that wait, if it is a subscription to any. */
  unseenBy({ state, interest }: Subscription): Objects | undefined {
    return interest === interestBacklog ? this.#unseen.get(state) : undefined;
  }

  /** To be called when an iteration has taken the removals. */
  takeLastValues(): LastValues | undefined {
    if (this.#removals.length === 0) return undefined;
    return new Map(this.#removals.map((term) => [term, this.#take(this.of(term))]));
  }

  /** What the last iteration took of these entities waits again. */
  putBack(entities: Float64Array, lastValues: LastValues | undefined): void {
    if (this.storage.replaysFormat1) return;
    for (const { state, id } of this.#byTerm.values())
      this.storage.mirror.note((native) => native.putBack(state.info.id, id, entities));
    for (const [term, objects] of lastValues ?? []) {
      const unseen = this.#unseen.get(this.storage.components.stateOf(term.info));
      if (unseen === undefined || !(objects instanceof Map)) continue;
      for (const entity of entities as Iterable<number> as Iterable<Entity>)
        if (objects.has(entity) && !unseen.has(entity)) unseen.set(entity, objects.get(entity));
    }
  }

  /** Takes what waits for each of another's terms that this one has too. */
  takeOver(old: ChangeCursor): void {
    const left = [...old.#byTerm.values()];
    for (const to of this.#byTerm.values()) {
      const at = left.findIndex((it) => it.state === to.state && it.interest === to.interest);
      if (at < 0) continue;
      const [from] = left.splice(at, 1);
      const [oldLot, lot] = [old.#lots.get(from), this.#lots.get(to)];
      this.storage.comparison.transfer(from, to);
      if (oldLot && lot) this.storage.comparison.transfer(oldLot, lot);
      for (const entry of old.unseenBy(from) ?? []) this.unseenBy(to)?.set(...entry);
    }
  }

  close(): void {
    for (const [state, unseen] of this.#unseen) state.objects?.lastValues.delete(unseen);
    for (const subscription of this.subscriptions)
      this.storage.comparison.unsubscribe(subscription);
    for (const all of [this.#byTerm, this.#lots, this.#unseen]) all.clear();
  }

  #take(removals: Subscription): ColumnSet | Objects {
    const unseen = this.unseenBy(removals);
    if (unseen === undefined) return takenRows(this.storage, removals)[0];
    const [objects, { native }] = [new Map<Entity, unknown>(), this.storage.mirror];
    if (unseen.size === 0) return objects;
    const [component, lot] = [removals.state.info.id, this.#lots.get(removals)];
    for (const entity of (native.consumedRemovals(component, removals.id) ?? []) as Entity[])
      objects.set(entity, unseen.get(entity));
    for (const entity of objects.keys()) unseen.delete(entity);
    // Any others belong to a backlog that was dropped.
    if (!lot || native.backlogCount(component, lot.id, false) === 0) unseen.clear();
    return objects;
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
