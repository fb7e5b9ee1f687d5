// Takes from a world what no snapshot holds and a restore would lose, so that its observers hear.

import type { Observers } from "../changes/observers/observers.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { tryEach } from "../schema/attempts.js";
import { asEntities, type Entity } from "../schema/entity.js";
import { changeMany } from "../store/bulk.js";
import type { ComponentState } from "../store/component-state.js";

/** Observers may answer the loss of one transient component with another, but not for ever. */
const MAX_ROUNDS = 16;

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
 * What the observers write is undone by the restore that follows. Returns the first error of one,
 * which must not keep that from happening.
 */
export function sayFarewell(
  storage: TrackedStorage,
  observers: Observers,
  parting: Parting,
): unknown[] {
  const { components, mirror } = storage;
  const errors: unknown[] = [];
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    mirror.sync();
    const transient = components.sparse.filter(({ info }) => info.traits.transient);
    const tied = observers.tiedEntities();
    const concerned = new Set([...tied, ...transient.flatMap((state) => [...holdersOf(state)])]);
    if (concerned.size === 0) break;
    const survivors = parting.survivors(concerned);
    const ending = tied.filter((entity) => !survivors.has(entity));
    const goes = (entity: Entity) => !(parting.keepsTransient && survivors.has(entity));
    const losing = transient.filter((state) => holdersOf(state).some(goes));
    if (ending.length === 0 && losing.length === 0) break;

    const [isHeard, hadObservers] = [round < MAX_ROUNDS, storage.tell.changing !== undefined];
    const lose = (state: ComponentState) => {
      mirror.sync();
      const [{ bare }, losers] = [state.info, holdersOf(state).filter(goes)];
      if (isHeard) return changeMany(storage, layout.opRemove, losers, [bare]);
      mirror.change((native) =>
        native.changeMany(layout.opRemove, Int32Array.from(bare.words), losers),
      );
      for (const entity of losers) state.objects?.release(entity, storage.retention);
    };
    const tell = () => isHeard && observers.tellOfEnd(ending);
    const steps = [tell, ...losing.map((state) => () => lose(state))];
    try {
      tryEach(steps, (step) => step());
    } catch (thrown) {
      errors.push(thrown);
    }
    observers.untie(ending);
    if (!hadObservers) break;
  }
  return errors.slice(0, 1);
}
