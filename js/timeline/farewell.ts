// Takes from a world what no snapshot holds and a restore would lose, so that its observers hear.

import type { Observers } from "../changes/observers/observers.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { asEntities, type Entity } from "../schema/entity.js";
import { tryEach } from "../schema/errors/index.js";
import { changeMany } from "../store/bulk.js";
import type { ComponentState } from "../store/component-state.js";
import { Reactions } from "../store/reactions.js";

const holdersOf = ({ home, mirror }: ComponentState) => {
  const count = mirror.counts[home.id];
  return count > 0 ? home.entities(count) : asEntities(new Float64Array(0));
};

export interface Parting {
  /** Those of these entities that are the same ones after the restore. It throws if that will fail. */
  survivors(entities: ReadonlySet<Entity>): ReadonlySet<Entity>;
  /** Whether those keep their transient components. */
  readonly keepsTransient: boolean;
}

/**
 * The observers are muted, as the restore could not undo all that they might do. Returns the first
 * error of one, which must not keep the restore from happening.
 */
export function sayFarewell(
  storage: TrackedStorage,
  observers: Observers,
  parting: Parting,
): unknown[] {
  const { commandBuffer, components, mirror } = storage;
  mirror.sync();
  const transient = components.sparse.filter(({ info }) => info.traits.transient);
  const tied = observers.tiedEntities();
  const concerned = new Set([...tied, ...transient.flatMap((state) => [...holdersOf(state)])]);
  if (concerned.size === 0) return [];
  const survivors = parting.survivors(concerned);
  const ends = (entity: Entity) => !survivors.has(entity);
  const lose = (state: ComponentState) => () => {
    mirror.sync();
    const losers = holdersOf(state).filter((entity) => !parting.keepsTransient || ends(entity));
    if (losers.length > 0) changeMany(storage, layout.opRemove, losers, [state.info.bare]);
  };
  const calls = [() => observers.tellOfEnd(tied.filter(ends)), ...transient.map(lose)];
  try {
    commandBuffer.reacting(new Reactions(storage, undefined), () => tryEach(calls, (it) => it()));
    return [];
  } catch (thrown) {
    return [thrown];
  } finally {
    // The observers may have tied more.
    const now = observers.tiedEntities();
    const alive = now.every((it) => concerned.has(it))
      ? survivors
      : parting.survivors(new Set(now));
    observers.untie(now.filter((it) => !alive.has(it)));
  }
}
